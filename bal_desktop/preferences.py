"""What the program remembers for this user, outside any study."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import platformdirs

from bal_desktop.atomic import write_whole

RECENT_KEPT = 8
BUNDLED_WEIGHTS = "weights"
"""Where the installers put them, within their Python."""
WEIGHTS_VARIABLE = "BAL_DESKTOP_WEIGHTS"


def home() -> Path:
    return Path(os.environ.get("BAL_DESKTOP_HOME") or platformdirs.user_data_path("bal-desktop", appauthor=False))


def log_file() -> Path:
    return home() / "bal-desktop.log"


def recent_studies() -> list[Path]:
    return [Path(path) for path in _read().get("recent", [])]


def remember_study(folder: Path) -> None:
    others = [path for path in recent_studies() if path != folder]
    _write(recent=[str(path) for path in [folder, *others][:RECENT_KEPT]])


def weights_folder() -> Path | None:
    named = os.environ.get(WEIGHTS_VARIABLE) or _read().get("weights")
    return Path(named) if named else bundled if (bundled := Path(sys.prefix, BUNDLED_WEIGHTS)).is_dir() else None


def remember_weights_folder(folder: Path) -> None:
    _write(weights=str(folder.resolve()))


def layout() -> dict[str, str]:
    return dict(_read().get("layout", {}))


def remember_layout(changes: dict[str, str]) -> None:
    _write(layout=layout() | changes)


def _read() -> dict[str, Any]:
    try:
        return dict(json.loads((home() / "preferences.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write(**changes: object) -> None:
    write_whole(home() / "preferences.json", json.dumps(_read() | changes, indent=2).encode())
