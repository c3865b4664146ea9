"""Carrying a change of classes through the tables. The log is not touched: it gets an event of its own."""

from collections.abc import Callable, Mapping

from bal_desktop.store.catalogue import FactKind
from bal_desktop.store.database import Database


def rename_classes(database: Database, renamed: Mapping[str, str], converted: Callable[[bytes], bytes]) -> None:
    """`converted` takes predictions over the old classes to the new."""
    with database.transaction() as sql:
        for old, new in renamed.items():
            for table in ("facts", "waiting_facts"):
                sql.execute(
                    f"UPDATE OR REPLACE {table} SET value = ? WHERE value = ? AND kind IN (?, ?)",
                    (new, old, FactKind.REFERENCE, FactKind.IMPORTED),
                )
            sql.execute("UPDATE questions SET expected = ? WHERE expected = ?", (new, old))
        sql.create_function("converted", 1, converted)
        sql.execute("UPDATE questions SET prediction = converted(prediction) WHERE prediction IS NOT NULL")
        sql.execute("UPDATE predictions SET content = converted(content)")
