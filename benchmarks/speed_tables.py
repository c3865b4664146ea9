"""Starting a study from one table of ids and diagnoses, at two sizes, as CSV and as xlsx."""

import csv
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import openpyxl
from common import CLASSES, arguments, peak_megabytes, report
from PIL import Image

from bal_desktop import Study, TableFile

ROWS = 500_000
HEADER = ["isic_id", "patient_id", "lesion_id", "histology", "age", "sex", "site", "note"]
DIAGNOSES = ["Compound naevus", "Melanoma in situ", "Nodular BCC", "Seborrhoeic keratosis", "Bowen's disease"]


def rows(count: int) -> Iterator[list[object]]:
    """Yield a row for each of that many images, with two views a lesion and five lesions a patient."""
    for image in range(count):
        lesion = image // 2
        patient = lesion // 5
        diagnosis = DIAGNOSES[lesion % len(DIAGNOSES)]
        sex = "female" if patient % 2 else "male"
        yield [
            f"ISIC_{image:07}",
            f"IP_{patient:07}",
            f"IL_{lesion:07}",
            diagnosis,
            20 + patient % 60,
            sex,
            "back",
            "é",
        ]


def write_clinic(folder: Path, count: int) -> None:
    """Write the tables, and a file for each row. Only the first is a picture, since no file is decoded for a table."""
    (folder / "images").mkdir()
    for image in range(1, count):
        with (folder / "images" / f"ISIC_{image:07}.jpg").open("wb") as file:
            file.truncate(image)
    Image.new("RGB", (64, 64)).save(folder / "images" / "ISIC_0000000.jpg")
    with (folder / "table.csv").open("w", newline="", encoding="cp1252") as file:
        csv.writer(file).writerows([HEADER, *rows(count)])
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [HEADER, *rows(count)]:
        sheet.append(row)
    book.save(folder / "table.xlsx")


def start_study(table: Path, count: int) -> tuple[float, float]:
    """Return the processor's seconds and the megabytes that starting a study from a table takes."""
    before = peak_megabytes("VmRSS")
    start = time.process_time()
    tables = [TableFile(table, uses=["ids", "references"])]
    folder = table.with_name(f"study{table.suffix}")
    with Study.create(folder, table.with_name("images"), CLASSES, tables=tables, rescan=False) as study:
        assert [account.matched for account in study.imports] == [count, count]
    return time.process_time() - start, peak_megabytes() - before


def main() -> None:
    """Print the rows of the speed table."""
    arguments(__doc__).parse_args()
    measured = {}
    for count in (ROWS // 10, ROWS):
        with tempfile.TemporaryDirectory() as folder:
            write_clinic(Path(folder), count)
            for kind in ("csv", "xlsx"):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    measured[kind, count] = fresh.submit(start_study, Path(folder, f"table.{kind}"), count).result()
    for kind in ("csv", "xlsx"):
        seconds, megabytes = measured[kind, ROWS]
        tenth_seconds, tenth_megabytes = measured[kind, ROWS // 10]
        work = f"A study from a table of {ROWS:,} rows, {kind}"
        report(work, f"{seconds:.0f} s", f"At a tenth: {tenth_seconds:.1f} s", seconds / tenth_seconds, "12 at most")
        against = f"At a tenth: {tenth_megabytes:,.0f} MB"
        report("The memory that it adds", f"{megabytes:,.0f} MB", against, megabytes / tenth_megabytes, "12 at most")


if __name__ == "__main__":
    main()
