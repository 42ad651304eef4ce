
Bconv_2JSwSwSwSwSwSwSwSw