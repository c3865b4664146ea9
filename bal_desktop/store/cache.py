"""Results that are slow to compute, by the hash of their input. Several studies may share one, or lose it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bal_desktop.errors import CacheDamagedError, StorageError
from bal_desktop.store.access import like_its_folder, make_folder

PROJECTIONS_KEPT = 8
_SCHEMA = """
CREATE TABLE IF NOT EXISTS features (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS projections (key TEXT UNIQUE, content BLOB NOT NULL);
"""


class FeatureCache:
    def __init__(self, file: Path) -> None:
        self._file = file

    def hashes(self) -> set[str]:
        with self._connected() as sql:
            return {sha256 for (sha256,) in sql.execute("SELECT sha256 FROM features")}

    def features(self, hashes: Sequence[str]) -> list[bytes]:
        """The rows in the order asked for."""
        with self._connected() as sql:
            rows = [sql.execute("SELECT content FROM features WHERE sha256 = ?", (key,)).fetchone() for key in hashes]
        if None in rows:
            raise CacheDamagedError("The feature cache was emptied while in use. Try again to rebuild it.")
        return [row[0] for row in rows]

    def add_features(self, rows: Iterable[tuple[str, bytes]]) -> None:
        with self._connected() as sql:
            sql.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)

    def projection(self, key: str) -> bytes | None:
        with self._connected() as sql:
            row = sql.execute("SELECT content FROM projections WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def add_projection(self, key: str, content: bytes) -> None:
        with self._connected() as sql:
            newest = sql.execute("INSERT OR REPLACE INTO projections VALUES (?, ?)", (key, content)).lastrowid or 0
            sql.execute("DELETE FROM projections WHERE rowid <= ?", (newest - PROJECTIONS_KEPT,))

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            is_new = not self._file.exists()
            make_folder(self._file.parent)
            with closing(sqlite3.connect(self._file, timeout=60)) as connection, connection:
                connection.executescript(_SCHEMA)
                if is_new:
                    like_its_folder(self._file)
                yield connection
        except (OSError, sqlite3.OperationalError) as error:
            raise StorageError(
                f"The feature cache {self._file} cannot be used: {error}. Check that its disk is writable and not full."
            ) from error
        except sqlite3.DatabaseError as error:
            raise self.emptied() from error

    def emptied(self) -> CacheDamagedError:
        self._file.unlink(missing_ok=True)
        return CacheDamagedError("The feature cache was damaged and has been emptied. Try again to rebuild it.")
