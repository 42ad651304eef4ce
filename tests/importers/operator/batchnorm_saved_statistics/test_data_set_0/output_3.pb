B
saved_meanJ§d@AR?óbú?