"""Learned parts: NumPy predictors, and the code that fits them."""
