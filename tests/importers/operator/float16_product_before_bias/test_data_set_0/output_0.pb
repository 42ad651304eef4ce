
Bconv_0J@âtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtâtât