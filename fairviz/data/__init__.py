"""Built-in data sets, downloads, features and text embedding."""
