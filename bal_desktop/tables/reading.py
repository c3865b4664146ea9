"""Reading a table for all its uses at once."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from bal_desktop.clinical_columns import Topic, topic_of
from bal_desktop.errors import AmbiguousTableError, InputError
from bal_desktop.lesion_ids import Lesion
from bal_desktop.paths import PathLike
from bal_desktop.spelling import is_blank, without_decimals
from bal_desktop.tables.choices import TableFile, Use, used_for
from bal_desktop.tables.classes.meanings import Meanings
from bal_desktop.tables.classes.values import classes_in, labels_in
from bal_desktop.tables.grids import Grids, read_grids
from bal_desktop.tables.headers import Sheet, find_header
from bal_desktop.tables.ids import ids_in, merged_lesions, views_in
from bal_desktop.tables.image_files import ImageFiles
from bal_desktop.tables.keys import Keys, Targets, find_keys
from bal_desktop.tables.matched import MatchedTable, Row
from bal_desktop.tables.matching import match_rows
from bal_desktop.tables.report import Fate, TableReport, quoted

MAX_VALUE_LENGTH = 80


@dataclass
class Reading:
    """What a table says about files, by their paths."""

    source: TableFile
    classes: dict[str, str] = field(default_factory=dict)
    lesions: dict[str, Lesion | None] = field(default_factory=dict)
    """None takes a file's lesion away. A file that the table does not name is here if its id proves wrong."""
    groups: dict[str, str] = field(default_factory=dict)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """Other values, such as age and site, by the name of their column."""
    reports: list[TableReport] = field(default_factory=list)
    """One for each use."""

    @property
    def replaces_columns(self) -> bool:
        """Whether its columns take the place of all that the study had."""
        return Use.COLUMNS in self.source.uses and self.source.shown_columns is None

    @property
    def shown_columns(self) -> list[str]:
        """Its columns that are to stand beside each question: the chosen ones, or else age, sex and site."""
        if self.source.shown_columns is None:
            return [name for name in self.columns if topic_of(name) not in (None, Topic.VIEW)]
        return [name for name in self.columns if topic_of(name) != Topic.VIEW]


class TableReader:
    """The steps of reading one table. Each is taken when first needed, and raises `InputError` if it cannot be."""

    def __init__(self, source: TableFile, files: ImageFiles, classes: Sequence[str]) -> None:
        self.source = source
        self._files = files
        self._classes = classes

    @cached_property
    def grids(self) -> Grids:
        """The cells."""
        return read_grids(self.source, self._files)

    @cached_property
    def targets(self) -> Targets:
        """What the rows can name."""
        return Targets(self.source, self._files)

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The sheets that hold anything."""
        grids = [grid for grid in self.grids.grids if any(map(any, grid.rows))]
        if not grids:
            raise InputError(f"{self.source.name} is empty. Choose a table with a row for each image.")
        return [find_header(self.source, grid, self.targets.knows) for grid in grids]

    @cached_property
    def sheet(self) -> Sheet:
        """The one sheet that is about the images."""
        fitting = list(filter(self._names_images, self.sheets)) if len(self.sheets) > 1 else []
        if len(fitting) > 1:
            names = " and ".join(quoted(sheet.grid.sheet) for sheet in fitting[:3])
            raise AmbiguousTableError(
                f"The sheets {names} of {self.source.name} name images. Say which one to read.", hint="--sheet"
            )
        return (fitting or self.sheets)[0]

    @cached_property
    def keys(self) -> Keys:
        """The columns that say what each row is about."""
        return find_keys(self.sheet, self.targets)

    @cached_property
    def table(self) -> MatchedTable:
        """The rows with their files."""
        return match_rows(self.sheet, self.keys, self.targets)

    @cached_property
    def meanings(self) -> Meanings:
        """The class of each value."""
        return Meanings(self._classes, self.source.mapping)

    def read(self) -> Reading:
        """Take from the table what its uses need."""
        source = self.source
        table = self.table
        table.check_matches()
        if not source.uses:
            raise InputError(f"Say what to take from {source.name}: {', '.join(Use)}.")
        reading = Reading(source)
        if Use.IDS in source.uses:
            (reading.lesions, reading.groups), report = ids_in(table)
            reading.reports.append(report)
        elif any(row.has_views for row in table.rows):
            reading.lesions, _ = merged_lesions(table, views_in(table), groups={})
        if source.class_use:
            reading.classes, report = labels_in(table, self.meanings, source.class_use)
            reading.reports.append(report)
        if Use.COLUMNS in source.uses:
            reading.columns, report = _columns_in(table)
            reading.reports.append(report)
        reading.columns |= _usual_columns_in(table, leave_out=reading.columns)
        return reading

    def _names_images(self, sheet: Sheet) -> bool:
        try:
            find_keys(sheet, self.targets)
        except AmbiguousTableError:
            return True
        except InputError:
            return False
        return True


def read_table(source: PathLike, files: ImageFiles, classes: Sequence[str] = (), *uses: Use) -> Reading:
    """Read a table for these uses, or else for those of its `TableFile`.

    Raises `AmbiguousTableError` where the user must choose, and `InputError` if the table cannot be used at all.
    """
    return TableReader(used_for(source, *uses), files, classes).read()


def read_tables(sources: Sequence[TableFile], files: ImageFiles, classes: Sequence[str]) -> list[Reading]:
    """Read tables as `read_table` does. Those of ids come first, so that the others can name lesions."""
    readings: list[Reading] = []
    for source in sorted(sources, key=lambda source: Use.IDS not in source.uses):
        try:
            readings.append(read_table(source, with_ids(files, readings), classes))
        except AmbiguousTableError as error:
            error.table = source
            raise
    return readings


def reports_of(readings: Sequence[Reading]) -> list[TableReport]:
    """Return the accounts of all these tables, in their order."""
    return [report for reading in readings for report in reading.reports]


def read_classes(source: PathLike, files: ImageFiles) -> list[str]:
    """Read the classes that a table of labels uses, where none are known beforehand."""
    table = TableReader(used_for(source), files, classes=()).table
    table.check_matches()
    return classes_in(table)


def with_ids(files: ImageFiles, readings: Sequence[Reading]) -> ImageFiles:
    """Return the files with the ids that they have once these tables are added."""
    lesions: dict[str, Lesion | None] = dict(files.lesions)
    groups = dict(files.groups)
    for reading in readings:
        lesions.update(reading.lesions)
        groups.update(reading.groups)
    return replace(files, lesions={path: lesion for path, lesion in lesions.items() if lesion}, groups=groups)


def _columns_in(table: MatchedTable) -> tuple[dict[str, dict[str, str]], TableReport]:
    """Return the values of the chosen columns, or else of all that have names, and the account of the rows."""
    sheet = table.sheet
    chosen = table.source.shown_columns
    if sheet.header is None or not table.other_columns:
        raise InputError(f"{table.source.name} needs a row of column names, and a column beside that of the images.")
    named = [column for column in table.other_columns if sheet.header[column]]
    numbers = named if chosen is None else [sheet.column(name) for name in chosen]
    columns = {}
    for column in numbers:
        title = sheet.titles[column]
        columns[title] = table.by_path(partial(_value_in, column), f"values of {title}")

    def fate_of(row: Row) -> Fate | None:
        if any(row.paths[0] in values for values in columns.values()):
            return None
        return Fate.NO_VALUE if all(is_blank(row.cells[column]) for column in numbers) else Fate.TWO_VALUES

    return columns, table.report(Use.COLUMNS, {"values": ", ".join(columns)}, fate_of)


def _usual_columns_in(table: MatchedTable, leave_out: Collection[str]) -> dict[str, dict[str, str]]:
    """Return the kind of each picture and, unless columns were chosen, age, sex and site.

    Nobody asked for them, so they never stop a table: a file with two values gets neither.
    """
    topics = tuple(Topic) if table.source.shown_columns is None else (Topic.VIEW,)
    lenient = replace(table, sheet=replace(table.sheet, source=replace(table.source, skip_ambiguous=True)))
    columns = {}
    for column in table.other_columns:
        title = table.sheet.titles[column]
        if topic_of(title) in topics and title not in leave_out:
            columns[title] = lenient.by_path(partial(_value_in, column), f"values of {title}")
    return {title: values for title, values in columns.items() if values}


def _value_in(column: int, row: Row) -> str | Fate:
    cell = " ".join(row.cells[column].split())
    return Fate.NO_VALUE if is_blank(cell) else without_decimals(cell)[:MAX_VALUE_LENGTH]
