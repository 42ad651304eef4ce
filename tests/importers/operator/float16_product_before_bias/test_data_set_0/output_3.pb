
Bconvtranspose_3JSwSwSwSwSwSwSwSw