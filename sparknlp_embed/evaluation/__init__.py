"""Measuring the quality of word vectors."""
