"""Reports as single HTML files, and the figures that the pages share with them."""
