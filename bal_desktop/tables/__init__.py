"""Label tables in and out."""

from bal_desktop.tables.choices import TableFile
from bal_desktop.tables.details import read_details
from bal_desktop.tables.groups import read_groups
from bal_desktop.tables.labels import read_classes, read_labels
from bal_desktop.tables.names import plain
from bal_desktop.tables.writing import write_csv

__all__ = ["TableFile", "plain", "read_classes", "read_details", "read_groups", "read_labels", "write_csv"]
