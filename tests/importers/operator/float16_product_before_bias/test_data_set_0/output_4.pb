
Bgemm_4JSwâxzS{