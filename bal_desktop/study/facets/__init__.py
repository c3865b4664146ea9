"""The methods of `Study`, a theme to a file. `Study` inherits them all, and nothing else uses these classes."""
