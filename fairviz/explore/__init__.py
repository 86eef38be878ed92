"""Ways to look at data: topics, maps and proxies."""
