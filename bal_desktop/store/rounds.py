"""What rounds leave behind: a summary each, for the plots, and the newest ranking and predictions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bal_desktop.arrays import Halves
from bal_desktop.store.blobs import SAVED_TYPE, from_blob, to_blob
from bal_desktop.store.database import Database, LoadedTable

# Each image's uncertainty is kept at ever wider steps, or it would soon outweigh all else.
KEEP_GROWTH = 1.1
KEEP_GAP = 10


class Uncertainty(NamedTuple):
    """One image's uncertainty in one round, in nats."""

    answers: int
    entropy: float
    bald: float


class Rounds(LoadedTable):
    """The tables of the rounds, in a study of that many `classes`."""

    def __init__(self, database: Database, classes: int) -> None:
        super().__init__(database)
        summaries = database.rows("SELECT summary FROM rounds ORDER BY id")
        self.summaries: list[dict[str, Any]] = [json.loads(summary) for (summary,) in summaries]
        self.ranking: list[int] = [image for (image,) in database.rows("SELECT image FROM ranking ORDER BY position")]
        saved = b"".join(content for (content,) in database.rows("SELECT content FROM predictions"))
        self._predictions_nc = from_blob(saved).reshape(-1, classes)

    def add(
        self, summary: Mapping[str, Any], ranking: Sequence[int], predictions_nc: Halves, uncertainty_n2: Halves
    ) -> None:
        """Save a round. `uncertainty_n2` holds each image's entropy and BALD."""
        summary_text = json.dumps(summary)
        answers = summary["answers"]
        (last_kept,) = self._database.rows("SELECT coalesce(max(answers), 0) FROM uncertainties")[0]
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO rounds (summary) VALUES (?)", (summary_text,))
            sql.execute("INSERT OR REPLACE INTO predictions (id, content) VALUES (1, ?)", (to_blob(predictions_nc),))
            if answers >= last_kept * KEEP_GROWTH + KEEP_GAP:
                row = answers, to_blob(uncertainty_n2)
                sql.execute("INSERT OR REPLACE INTO uncertainties (answers, content) VALUES (?, ?)", row)
            sql.execute("DELETE FROM ranking")
            sql.executemany("INSERT INTO ranking (position, image) VALUES (?, ?)", enumerate(ranking))
        self.summaries.append(json.loads(summary_text))
        self.ranking = list(ranking)
        self._predictions_nc = predictions_nc

    def prediction_for(self, image: int) -> Halves | None:
        """Return the newest round's class probabilities for an image, or None if it was found since."""
        if image >= len(self._predictions_nc):
            return None
        return np.array(self._predictions_nc[image])  # A view would keep the whole round's array alive.

    def uncertainty_of(self, image: int) -> list[Uncertainty]:
        """Return an image's uncertainty in each kept round that scored it."""
        size = 2 * SAVED_TYPE.itemsize
        query = "SELECT answers, substr(content, ?, ?) FROM uncertainties ORDER BY answers"
        found = []
        for answers, content in self._database.rows(query, (image * size + 1, size)):
            scores = from_blob(content or b"")
            if len(scores) and not np.isnan(scores[0]):
                found.append(Uncertainty(answers, entropy=float(scores[0]), bald=float(scores[1])))
        return found
