"""Reading tables of labels, ids and clinical details as people save them, and writing CSV files.

A file becomes a grid of cells (`grids`), whose rows are matched to the pool's images (`reading`, `names`). `labels`,
`groups` and `details` then take what they need from those rows. Where a table can be read in two ways they raise
`AmbiguousTableError`, and the user's answer comes back in a `TableFile`.

Throughout, `paths` are the pool's images, as paths within its folder.
"""

from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.details import read_details
from bal_desktop.tables.groups import read_groups
from bal_desktop.tables.labels import read_classes, read_labels
from bal_desktop.tables.names import plain
from bal_desktop.tables.preview import Preview
from bal_desktop.tables.preview import preview as preview_table
from bal_desktop.tables.writing import write_csv

__all__ = [
    "Preview",
    "TableFile",
    "plain",
    "preview_table",
    "read_classes",
    "read_details",
    "read_groups",
    "read_labels",
    "write_csv",
]
