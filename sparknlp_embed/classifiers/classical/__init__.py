"""Models on a row of features for each text: linear ones, and trees."""
