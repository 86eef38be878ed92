"""What is handed over: the model file, the censored file and the report."""
