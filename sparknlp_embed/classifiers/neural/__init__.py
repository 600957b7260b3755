"""Keras models on the sequence of a text's words."""
