"""Whether a run makes a version, whether that is published, and what is kept."""
