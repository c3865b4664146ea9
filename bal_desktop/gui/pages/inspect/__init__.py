"""The Inspect page: the whole pool, with what the model makes of it."""
