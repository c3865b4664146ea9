"""Matching each row of a sheet to its files: by content where that is known, and otherwise by name or by lesion."""

from bal_desktop.tables.matching.rows import match_rows

__all__ = ["match_rows"]
