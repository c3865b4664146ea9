"""Finding the classes in a table whose rows have been matched to files."""
