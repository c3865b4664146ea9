"""The Results page: how well the model does."""
