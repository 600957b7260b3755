"""The table of how often words occur near each other."""
