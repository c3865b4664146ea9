"""`python -m bal_desktop`, which is the same as the `bal-desktop` command."""

import sys

from bal_desktop.cli import main

sys.exit(main())
