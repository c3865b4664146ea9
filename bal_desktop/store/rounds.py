"""What rounds leave behind: a summary each, for the plots, and the newest ranking and predictions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from bal_desktop.store.database import Database

KEEP_GROWTH, KEEP_GAP = 1.1, 10
"""Each image's uncertainty is kept at ever wider steps, or it would soon outweigh all else."""


class Rounds:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.summaries: list[dict[str, Any]] = [
            json.loads(summary) for (summary,) in database.rows("SELECT summary FROM rounds ORDER BY id")
        ]
        self.ranking: list[int] = [image for (image,) in database.rows("SELECT image FROM ranking ORDER BY position")]
        self.predictions = b"".join(content for (content,) in database.rows("SELECT content FROM predictions"))

    def add(self, summary: Mapping[str, Any], ranking: Sequence[int], predictions: bytes, uncertainty: bytes) -> None:
        text, kept_at = json.dumps(summary), self._database.rows("SELECT max(answers) FROM uncertainties")[0][0]
        keeps = summary["answers"] >= (kept_at or 0) * KEEP_GROWTH + KEEP_GAP
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO rounds VALUES (NULL, ?)", (text,))
            sql.execute("INSERT OR REPLACE INTO predictions VALUES (1, ?)", (predictions,))
            if keeps:
                sql.execute("INSERT OR REPLACE INTO uncertainties VALUES (?, ?)", (summary["answers"], uncertainty))
            sql.execute("DELETE FROM ranking")
            sql.executemany("INSERT INTO ranking VALUES (?, ?)", enumerate(ranking))
        self.summaries.append(json.loads(text))
        self.ranking, self.predictions = list(ranking), predictions

    def uncertainty_of(self, start: int, length: int) -> list[tuple[int, bytes]]:
        """Those bytes of each kept round, with its count of answers."""
        return self._database.rows(
            f"SELECT answers, substr(content, {start + 1:d}, {length:d}) FROM uncertainties ORDER BY answers"
        )
