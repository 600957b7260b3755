"""Erasing documents, and all that a store has made from them."""
