"""Results that are slow to compute, by the hash of their input. Several studies may share one, or lose it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bal_desktop.errors import CacheDamagedError, StorageError
from bal_desktop.store.access import inherit_permissions, make_folder
from bal_desktop.store.database import is_damage

PROJECTIONS_KEPT = 8
_SCHEMA = """
CREATE TABLE IF NOT EXISTS features (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS projections (key TEXT UNIQUE, content BLOB NOT NULL);
"""
# Version 0.1.0 decoded some files to a wrong picture, so a row of its time is not used before its file is checked.
_DOUBT_OLD_ROWS = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS unchecked (sha256 TEXT PRIMARY KEY);
INSERT INTO unchecked SELECT sha256 FROM features WHERE (SELECT user_version FROM pragma_user_version) = 0;
PRAGMA user_version = 1;
COMMIT;
"""


class FeatureCache:
    """One SQLite file of features by file hash, and of the projections that were fitted to them."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def hashes(self) -> set[str]:
        """Return the hashes of the files that have features, apart from the unchecked ones."""
        with self._connected() as sql:
            return {sha256 for (sha256,) in sql.execute("SELECT sha256 FROM features EXCEPT SELECT * FROM unchecked")}

    def unchecked(self) -> set[str]:
        """Return the hashes of the files whose features may be those of a wrong picture."""
        with self._connected() as sql:
            return {sha256 for (sha256,) in sql.execute("SELECT sha256 FROM unchecked")}

    def confirm(self, hashes: Iterable[str]) -> None:
        """Note that the features of these unchecked files are right."""
        with self._connected() as sql:
            sql.executemany("DELETE FROM unchecked WHERE sha256 = ?", [(sha256,) for sha256 in hashes])

    def features(self, hashes: Sequence[str]) -> list[bytes]:
        """Return the features of these files, in the order asked for."""
        with self._connected() as sql:
            rows = [sql.execute("SELECT content FROM features WHERE sha256 = ?", (key,)).fetchone() for key in hashes]
        if None in rows:
            raise CacheDamagedError("The feature cache was emptied while in use. Try again to rebuild it.")
        contents = [content for (content,) in rows]
        if not all(isinstance(content, bytes) for content in contents):
            raise self.emptied()
        return contents

    def add_features(self, rows: Iterable[tuple[str, bytes]]) -> None:
        """Save pairs of a file hash and its features, which replace any unchecked ones."""
        with self._connected() as sql:
            for sha256, content in rows:
                if sql.execute("DELETE FROM unchecked WHERE sha256 = ?", (sha256,)).rowcount:
                    sql.execute("DELETE FROM features WHERE sha256 = ?", (sha256,))
                    sql.execute("DELETE FROM projections")
                sql.execute("INSERT OR IGNORE INTO features (sha256, content) VALUES (?, ?)", (sha256, content))

    def projection(self, key: str) -> bytes | None:
        """Return the projection that was saved under `key`, if it is still kept."""
        with self._connected() as sql:
            row = sql.execute("SELECT content FROM projections WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def add_projection(self, key: str, content: bytes) -> None:
        """Save a projection, and drop the oldest ones."""
        with self._connected() as sql:
            added = sql.execute("INSERT OR REPLACE INTO projections (key, content) VALUES (?, ?)", (key, content))
            newest = added.lastrowid or 0
            sql.execute("DELETE FROM projections WHERE rowid <= ?", (newest - PROJECTIONS_KEPT,))

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            is_new = not self._file.exists()
            make_folder(self._file.parent)
            with closing(sqlite3.connect(self._file, timeout=60)) as connection, connection:
                connection.executescript(_SCHEMA)
                if connection.execute("PRAGMA user_version").fetchone() == (0,):
                    connection.executescript(_DOUBT_OLD_ROWS)
                if is_new:
                    inherit_permissions(self._file)
                yield connection
        except (OSError, sqlite3.OperationalError) as error:
            raise StorageError(
                f"The feature cache {self._file} cannot be used: {error}. Check that its disk is writable and not full."
            ) from error
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise self.emptied() from error
            raise

    def emptied(self) -> CacheDamagedError:
        """Delete a cache that is damaged, and return the error that tells the caller to try again."""
        self._file.unlink(missing_ok=True)
        return CacheDamagedError("The feature cache was damaged and has been emptied. Try again to rebuild it.")
