"""Text classifiers on the store's tables and vectors."""
