"""Work that is carried out in the background, in other processes or on a cluster."""
