"""Reading tables of labels, ids and clinical details as people save them, and writing CSV files.

`reading` takes the steps in turn. A file becomes a grid of cells (`grids`) with a header (`headers`). The columns that
name images or lesions are found (`keys`), and each row is matched to its files (`matching`, `names`). `classes` and
`ids` then take what they need from those rows, and `report` accounts for every one. Where a table can be read in two
ways, a step raises `AmbiguousTableError`, and the user's answer comes back in a `TableFile`.

Throughout, a path is that of a file within the folder of images.
"""

from bal_desktop.tables.choices import DoubtfulIds, TableFile, Use, tables_for, used_for
from bal_desktop.tables.classes.layouts import LEVELS, ONE_HOT
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.preview import Preview, PreviewRow, preview_table
from bal_desktop.tables.reading import Reading, read_classes, read_table, read_tables, reports_of, with_ids
from bal_desktop.tables.report import Fate, Rows, TableReport
from bal_desktop.tables.writing import write_csv

__all__ = [
    "LEVELS",
    "ONE_HOT",
    "DoubtfulIds",
    "Fate",
    "ImageFiles",
    "Preview",
    "PreviewRow",
    "Reading",
    "Rows",
    "TableFile",
    "TableReport",
    "Use",
    "preview_table",
    "read_classes",
    "read_table",
    "read_tables",
    "reports_of",
    "tables_for",
    "used_for",
    "with_ids",
    "write_csv",
]
