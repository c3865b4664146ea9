"""Who may open a study: its owner, until it is shared."""

import shutil
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from bal_desktop.errors import StorageError

PRIVATE = 0o700
FOR_THE_GROUP = 0o2770
FOR_EVERYONE = 0o777
_WINDOWS_USERS = "*S-1-5-32-545"


def share(folder: Path, group: str | None = None) -> None:
    """Let a group of logins use the folder, or without one everybody who can log in."""
    try:
        if sys.platform == "win32":
            grant = f"{group or _WINDOWS_USERS}:(OI)(CI)M"
            subprocess.run(["icacls", folder, "/grant", grant, "/T", "/Q"], check=True, capture_output=True)
            return
        inside = [path for path in folder.rglob("*") if not path.is_symlink()]
        if group:
            for path in [folder, *inside]:
                shutil.chown(path, group=group)
        folder.chmod(FOR_THE_GROUP if group else FOR_EVERYONE)
        for path in inside:
            inherit_permissions(path)
    except (OSError, LookupError, subprocess.CalledProcessError) as error:
        raise StorageError(
            f"The study could not be shared ({error}). Its owner can, with a group that they are in."
        ) from error


def inherit_permissions(path: Path) -> None:
    """Give something new its folder's permissions, so that in a shared study it is not one colleague's alone."""
    with suppress(OSError):
        allowed = 0o7777 if path.is_dir() else 0o666
        path.chmod(stat.S_IMODE(path.parent.stat().st_mode) & allowed)


def make_folder(path: Path, *, parents: bool = True) -> None:
    """Create a folder with its parent's permissions. Without `parents`, a study that has moved is not made anew."""
    if not path.is_dir():
        path.mkdir(parents=parents, exist_ok=True)
        inherit_permissions(path)
