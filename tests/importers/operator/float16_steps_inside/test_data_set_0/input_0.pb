
BbigJS{z