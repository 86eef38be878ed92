"""The censors that take texts, and give texts or topics that a person can read."""
