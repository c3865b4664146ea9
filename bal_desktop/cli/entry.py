"""Running a command line, and turning its errors into a message and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from bal_desktop.cli import tables
from bal_desktop.cli.parser import COMMANDS, make_parser
from bal_desktop.errors import BalError
from bal_desktop.preferences import WEIGHTS_VARIABLE

FAILED = 1
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Without `arguments`, they are those of the program."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Pillow warns of odd metadata in images that it reads perfectly well.
    warnings.filterwarnings("ignore", module="PIL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = make_parser().parse_args(_with_command(words))
    if getattr(options, "weights", None):
        os.environ[WEIGHTS_VARIABLE] = str(options.weights.resolve())
    try:
        if "map" in options:
            tables.attach_choices(options)
        status: int | None = options.run(options)
    except (BalError, OSError) as error:
        print(f"bal-desktop: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    return status or 0


def _with_command(words: list[str]) -> list[str]:
    """Put `open` before a command line that names no command."""
    if not words:
        return ["open"]
    first = words[0]
    if first in (*COMMANDS, "-h", "--help", "--version"):
        return words
    if not first.startswith("-") and not Path(first).exists():
        return ["open", first]  # Whatever follows a mistyped command would hide the mistake.
    return ["open", *words]
