"""The settings table, and what a change of classes does to the other tables."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from bal_desktop.store.blobs import from_blob, to_blob
from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.events import SettingsChanged

SELECT_SETTINGS = "SELECT name, value FROM settings"
UNSEEN_CLASS = 1e-3
"""The probability that earlier predictions are taken to have given a class that did not exist."""


def write_settings(sql: sqlite3.Connection, settings: Mapping[str, object]) -> None:
    """Save these settings, and leave any others as they are."""
    rows = [(name, json.dumps(value)) for name, value in settings.items()]
    sql.executemany("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)", rows)


def apply_settings_change(sql: sqlite3.Connection, change: SettingsChanged) -> None:
    """Carry a logged change through the tables, when it is made and when it is recovered from the journal."""
    write_settings(sql, {name: after for name, (_, after) in change.changes.items()})
    if "classes" in change.changes:
        before, after = change.changes["classes"]
        _rename_classes(sql, change.renamed)
        _convert_predictions(sql, before, after, change.renamed)


def _rename_classes(sql: sqlite3.Connection, renamed: Mapping[str, str]) -> None:
    for old, new in renamed.items():
        for table in ("facts", "waiting_facts"):
            sql.execute(
                f"UPDATE OR REPLACE {table} SET value = ? WHERE value = ? AND kind IN (?, ?)",
                (new, old, FactKind.REFERENCE, FactKind.IMPORTED),
            )
        sql.execute("UPDATE questions SET expected = ? WHERE expected = ?", (new, old))


def _convert_predictions(
    sql: sqlite3.Connection, before: Sequence[str], after: Sequence[str], renamed: Mapping[str, str]
) -> None:
    """Give each new class the probability of the old ones that became it."""
    new_index = [after.index(renamed.get(name, name)) for name in before]
    old_to_new = np.eye(len(after))[new_index]
    floor = np.where(old_to_new.any(0), 0, UNSEEN_CLASS)

    def converted(blob: bytes) -> bytes:
        return to_blob(from_blob(blob).reshape(-1, len(before)) @ old_to_new + floor)

    sql.create_function("converted", 1, converted)
    sql.execute("UPDATE questions SET prediction = converted(prediction) WHERE prediction IS NOT NULL")
    sql.execute("UPDATE predictions SET content = converted(content)")
