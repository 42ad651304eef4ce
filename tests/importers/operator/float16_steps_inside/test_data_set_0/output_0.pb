
Bsum_0JS{z