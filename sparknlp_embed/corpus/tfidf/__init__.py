"""Bag-of-words and TF-IDF tables."""
