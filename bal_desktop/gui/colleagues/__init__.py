"""Sending cases to a colleague and merging their answers, in the window."""
