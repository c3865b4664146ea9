"""The account of an imported table, in words."""

from bal_desktop.tables import Rows, TableReport, Use
from bal_desktop.text.wording import counted

USE_TITLES = {
    Use.IDS: "lesion and patient ids",
    Use.REFERENCES: "confirmed diagnoses",
    Use.LABELS: "labels made elsewhere",
    Use.COLUMNS: "columns to show",
}


def report_lines(report: TableReport) -> list[str]:
    """Say how many rows were used, from which columns, and what became of each of the others."""
    columns = "; ".join(f"{titles} ({role})" for role, titles in report.columns.items())
    lines = [report_line(report), f"Columns used: {columns}."]
    if report.unmatched.total:
        lines.append(_about("Rows that match no image", report.unmatched))
    lines += [_about(f"Rows left out because {fate}", rows) for fate, rows in report.left_out.items()]
    if report.absent_views.total:
        lines.append(_about("Rows used that also name a file that is not there", report.absent_views))
    return lines


def report_line(report: TableReport) -> str:
    """Say in one sentence how many rows were used, and for how many files."""
    files = counted(report.images, "file")
    return f"{report.table}, as {USE_TITLES[report.use]}: {report.matched:,} of {report.rows:,} rows used, for {files}."


def _about(title: str, rows: Rows) -> str:
    joint = "namely" if rows.total == len(rows.examples) else "such as"
    return f"{title}: {rows.total:,}, {joint} {', '.join(rows.examples)}."
