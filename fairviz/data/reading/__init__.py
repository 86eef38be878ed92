"""Users' own files: reading them, and saying what each column is."""
