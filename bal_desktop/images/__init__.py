"""Find, identify and decode images. The user's files are only ever read."""

from bal_desktop.images.anonymous import write_anonymous
from bal_desktop.images.decoding import load
from bal_desktop.images.finding import list_files
from bal_desktop.images.formats import IMAGE_EXTENSIONS
from bal_desktop.images.identifying import (
    ScanStep,
    copy_plainly,
    identify,
    is_shown_as_before,
    load_identified,
    scan,
    signature,
)

__all__ = [
    "IMAGE_EXTENSIONS",
    "ScanStep",
    "copy_plainly",
    "identify",
    "is_shown_as_before",
    "list_files",
    "load",
    "load_identified",
    "scan",
    "signature",
    "write_anonymous",
]
