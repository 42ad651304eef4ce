
Bgemm_1JS{z