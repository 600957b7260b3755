"""Reading and counting a corpus on Spark."""
