"""Tables and images written as files, with each value spelled as its column is."""
