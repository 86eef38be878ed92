"""Methods that return the table itself: repairing cells, dropping proxies, and the least change."""
