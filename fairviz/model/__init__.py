"""A fitted censor that takes tables as users have them, and the release that it gives."""
