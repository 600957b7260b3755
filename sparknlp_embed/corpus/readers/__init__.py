"""Reading each input format into blocks of rows."""
