"""Sending cases to a colleague as a study of their own, and merging the work that was done in another folder."""
