import sys

from bal_desktop.cli import main

sys.exit(main())
