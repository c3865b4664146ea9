"""The one dialog through which every table comes in."""
