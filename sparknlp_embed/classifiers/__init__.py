"""Text classifiers: classical and neural models, and how they are judged."""
