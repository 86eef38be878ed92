"""Images on the Reconstructions page."""
