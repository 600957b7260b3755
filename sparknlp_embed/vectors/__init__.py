"""Using word vectors, with NumPy alone."""
