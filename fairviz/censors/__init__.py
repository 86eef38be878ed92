"""One file per censoring method, and the training code that they share."""
