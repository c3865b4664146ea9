"""The `bal-desktop` command. Its help and its status load neither Qt, torch, scikit-learn nor matplotlib."""

from bal_desktop.cli.entry import main

__all__ = ["main"]
