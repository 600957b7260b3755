"""The table of each token's neighbours, and the counts by which sessions are ranked."""
