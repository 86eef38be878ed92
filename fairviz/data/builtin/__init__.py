"""The data sets that come with fairviz, and downloading them."""
