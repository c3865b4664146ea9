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
"""The folder, within the installers' Python, that holds the model's weights."""
WEIGHTS_VARIABLE = "BAL_DESKTOP_WEIGHTS"


def home() -> Path:
    """Return the folder of this user's preferences and log: BAL_DESKTOP_HOME, or else the system's usual place."""
    named = os.environ.get("BAL_DESKTOP_HOME")
    if named:
        return Path(named)
    return platformdirs.user_data_path("bal-desktop", appauthor=False)


def log_file() -> Path:
    """Return the path of the program's log."""
    return home() / "bal-desktop.log"


def layout_file() -> Path:
    """Return the path of the file in which the window keeps its size and its panes."""
    return home() / "layout.ini"


def recent_studies() -> list[Path]:
    """Return the folders of the studies that were opened lately, newest first."""
    return [Path(path) for path in _read().get("recent", [])]


def remember_study(folder: Path) -> None:
    """Put a study at the top of the recent ones."""
    others = [path for path in recent_studies() if path != folder]
    recent = [folder, *others][:RECENT_KEPT]
    _save("recent", [str(path) for path in recent])


def has_seen_tour() -> bool:
    """Return whether this user has been shown the tour."""
    return bool(_read().get("tour_seen"))


def remember_tour_seen() -> None:
    """Remember that the tour has been shown, so that it comes only when it is asked for."""
    _save("tour_seen", True)


def weights_folder() -> Path | None:
    """Return the folder of the model's weights: the variable's, the remembered one, the installer's, or else None."""
    named = os.environ.get(WEIGHTS_VARIABLE) or _read().get("weights")
    if named:
        return Path(named)
    bundled = Path(sys.prefix, BUNDLED_WEIGHTS)
    return bundled if bundled.is_dir() else None


def remember_weights_folder(folder: Path) -> None:
    """Remember where the user keeps the model's weights."""
    _save("weights", str(folder.resolve()))


def _file() -> Path:
    return home() / "preferences.json"


def _read() -> dict[str, Any]:
    """Return all preferences. A missing or damaged file holds none."""
    try:
        return dict(json.loads(_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _save(name: str, value: object) -> None:
    preferences = _read()
    preferences[name] = value
    write_whole(_file(), json.dumps(preferences, indent=2).encode())
