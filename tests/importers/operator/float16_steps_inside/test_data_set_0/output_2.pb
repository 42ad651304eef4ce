
Beinsum_2J¶v