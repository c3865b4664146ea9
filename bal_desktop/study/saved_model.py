"""Predicting from an exported model, without its study. Importing this loads torch."""

from bal_desktop.training.model_io import predict_with

__all__ = ["predict_with"]
