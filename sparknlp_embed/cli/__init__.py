"""The command line: arguments in, results and progress out."""
