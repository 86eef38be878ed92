"""The noisy bottleneck: three kinds of noisy code, and the search among them."""
