
BrowsJ°\°\