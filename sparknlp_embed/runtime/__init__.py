"""Where work runs: Spark, the shuffle, the workers' processes, and one run of a command."""
