"""What rounds leave behind: a summary each, for the plots, and the newest ranking and predictions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from bal_desktop.store.database import Database


class Rounds:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.summaries: list[dict[str, Any]] = [
            json.loads(summary) for (summary,) in database.rows("SELECT summary FROM rounds ORDER BY id")
        ]
        self.ranking: list[int] = [image for (image,) in database.rows("SELECT image FROM ranking ORDER BY position")]
        self.predictions = b"".join(content for (content,) in database.rows("SELECT content FROM predictions"))

    def add(self, summary: Mapping[str, Any], ranking: Sequence[int], predictions: bytes) -> None:
        text = json.dumps(summary)
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO rounds VALUES (NULL, ?)", (text,))
            sql.execute("INSERT OR REPLACE INTO predictions VALUES (1, ?)", (predictions,))
            sql.execute("DELETE FROM ranking")
            sql.executemany("INSERT INTO ranking VALUES (?, ?)", enumerate(ranking))
        self.summaries.append(json.loads(text))
        self.ranking, self.predictions = list(ranking), predictions
