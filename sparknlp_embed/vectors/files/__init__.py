"""Vector files: word2vec, GloVe and fastText, and what other tools read."""
