"""What the two papers report and claim, and whether stored runs bear it out."""
