"""A second copy of the log, as lines of JSON, which brings a backup up to date."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from bal_desktop.store.access import like_its_folder, make_folder

FILE = "journal.jsonl"


def append_entry(folder: Path, entry: dict[str, Any]) -> None:
    """The answer is already safe in the database, so a failure here stops nothing."""
    with suppress(OSError):
        make_folder(folder)
        with (folder / FILE).open("a", encoding="ascii") as file:
            if file.tell() == 0:
                like_its_folder(folder / FILE)
            # Starting on a new line keeps an entry apart from one that a kill cut short.
            file.write("\n" + json.dumps(entry))


def read_entries(folder: Path) -> list[dict[str, Any]]:
    """By rising id. Where ids start again, an older database was put in place, and the later entries hold."""
    entries: list[dict[str, Any]] = []
    with suppress(OSError), (folder / FILE).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                number = int(entry["id"])
                while entries and entries[-1]["id"] >= number:
                    entries.pop()
                entries.append(entry)
    return entries
