"""The commands."""

from bal_desktop.cli.entry import main

__all__ = ["main"]
