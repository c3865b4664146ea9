"""Who may open a study: its owner, until it is shared."""

import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from bal_desktop.errors import StorageError

PRIVATE, FOR_THE_GROUP, FOR_EVERYONE = 0o700, 0o2770, 0o777
_WINDOWS_USERS = "*S-1-5-32-545"


def share(folder: Path, group: str | None = None) -> None:
    """With a group of logins, or with everybody who can log in."""
    try:
        if sys.platform == "win32":
            grant = f"{group or _WINDOWS_USERS}:(OI)(CI)M"
            subprocess.run(["icacls", folder, "/grant", grant, "/T", "/Q"], check=True, capture_output=True)
            return
        inside = [path for path in folder.rglob("*") if not path.is_symlink()]
        for path in [folder, *inside] if group else ():
            shutil.chown(path, group=group or "")
        folder.chmod(FOR_THE_GROUP if group else FOR_EVERYONE)
        for path in inside:
            like_its_folder(path)
    except (OSError, LookupError, subprocess.CalledProcessError) as error:
        raise StorageError(
            f"The study could not be shared ({error}). Its owner can, with a group that they are in."
        ) from error


def like_its_folder(path: Path) -> None:
    """For whatever is made in a study, so that in a shared one it does not belong to one colleague alone."""
    with suppress(OSError):
        path.chmod(stat.S_IMODE(path.parent.stat().st_mode) & (0o7777 if path.is_dir() else 0o666))


def make_folder(path: Path) -> None:
    if not path.is_dir():
        path.mkdir(parents=True, exist_ok=True)
        like_its_folder(path)
