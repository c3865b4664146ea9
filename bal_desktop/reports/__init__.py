"""What a study can say about its labels, its readers and its pool."""
