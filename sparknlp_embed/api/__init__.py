"""One plain function for each command, which reads as the list of its steps."""
