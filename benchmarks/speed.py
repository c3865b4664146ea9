"""Every speed figure, beside the peers. Each part runs in a process of its own; the window's needs a display."""

import subprocess
import sys
from pathlib import Path

from common import arguments

PARTS = ("batchbald", "rounds", "reading", "scale", "window")

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    options = parser.parse_args()
    print("| Work | BAL Desktop | Against | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    for part in options.parts:
        script = Path(__file__).with_name(f"speed_{part}.py")
        subprocess.run(
            [sys.executable, script, options.data, "--cache", options.cache, "--out", options.out], check=True
        )
