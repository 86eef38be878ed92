"""Methods that train through a gradient-reversal layer."""
