"""Every speed figure, beside the peers. Each part runs in a process of its own; the window's needs a display."""

import subprocess
import sys
from pathlib import Path

from common import arguments, print_header

PARTS = ("batchbald", "rounds", "reading", "scale", "tables", "colleagues", "window")


def main() -> None:
    """Print the head of the speed table, and have each part add its rows."""
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    options = parser.parse_args()
    print_header(["Work", "BAL Desktop", "Against", "Ratio", "Target"])
    for part in options.parts:
        script = Path(__file__).with_name(f"speed_{part}.py")
        command = [sys.executable, script, options.data, "--cache", options.cache, "--out", options.out]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
