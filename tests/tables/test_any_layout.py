"""One known truth, written in many layouts, is read as that truth or refused. It never becomes another label."""

import csv
import io
import random
from collections import Counter
from typing import NamedTuple
from urllib.parse import quote

import openpyxl

from bal_desktop.errors import InputError
from bal_desktop.tables import ImageFiles, Use, read_table

LAYOUTS = 400
WORDS = {
    "mel": ["mel", "MEL", "Melanoma", "Melanoma in situ", "Lentigo maligna", "Superficial spreading melanoma"],
    "nv": ["nv", "NV", "Nevus", "Compound naevus", "Dysplastic nevus", "Melanocytic nevus"],
    "bcc": ["bcc", "BCC", "Nodular BCC", "Basal cell carcinoma", "Basal cell carcinoma, superficial"],
}
CLASSES = list(WORDS)


class Photo(NamedTuple):
    patient: str
    lesion: str
    name: str
    diagnosis: str
    is_there: bool

    @property
    def path(self):
        return f"{self.patient}/{self.name}"


def clinic(draw):
    """Make the photos of six patients. The last patient's are in the table only."""
    naming = draw.choice(["IMG_{own}.jpg", "IMG_{all}.JPG", "{all:04}.jpg", "{all}.png", "Größe {all}.jpg"])
    lesion_naming = draw.choice(["{own}", "L{own}", "HAM_{all:07}"])
    numbers = iter(draw.sample(range(1, 60), 59))
    photos = []
    for patient in range(6):
        own = 0
        for lesion in range(1, draw.randint(2, 4)):
            diagnosis = draw.choice(CLASSES)
            lesion_id = lesion_naming.format(own=lesion, all=10 * patient + lesion)
            for _ in range(draw.randint(1, 2)):
                own += 1
                name = naming.format(own=own, all=next(numbers))
                photos.append(Photo(f"P{patient}", lesion_id, name, diagnosis, is_there=patient < 5))
    return photos


def columns_of(photos, draw):
    """Return a table's columns by their names, with some that have nothing to do with the truth."""
    spell = draw.choice(
        [
            lambda photo: photo.path,
            lambda photo: photo.name,
            lambda photo: photo.name.rpartition(".")[0],
            lambda photo: photo.name.rpartition(".")[0].lstrip("0"),
            lambda photo: f"D:\\Photos\\{photo.patient}\\{photo.name.upper()}",
            lambda photo: f"https://archive.example/photos/{quote(photo.path)}?size=full",
        ]
    )
    columns = {draw.choice(["image", "File name", "photo", "Bild"]): [spell(photo) for photo in photos]}
    style = draw.choice(["words", "words", "one-hot", "checked"])
    if style == "words":
        title = draw.choice(["histology", "dx", "label", "Befund"])
        columns[title] = [draw.choice(WORDS[photo.diagnosis]) for photo in photos]
    for name in CLASSES if style == "one-hot" else ():
        columns[name.upper()] = ["1.0" if photo.diagnosis == name else "0.0" for photo in photos]
    for name in CLASSES if style == "checked" else ():
        marks = ["Checked" if photo.diagnosis == name else "Unchecked" for photo in photos]
        columns[f"Result (choice={WORDS[name][2]})"] = marks

    extras = {
        draw.choice(["patient_id", "record_id", "MRN"]): [photo.patient for photo in photos],
        "lesion_id": [photo.lesion for photo in photos],
        draw.choice(["", "id", "No", "annotation_id"]): [str(number) for number in range(1, len(photos) + 1)],
        "age": [str(draw.randint(1, 60)) for _ in photos],
        "biopsied": [draw.choice(["yes", "no"]) for _ in photos],
        "note": [draw.choice(["", 'the "ugly duckling"', "itchy; grew, bled", "two\nlines"]) for _ in photos],
    }
    columns |= {title: cells for title, cells in extras.items() if draw.random() < 0.6}
    if draw.random() < 0.15:
        columns["diagnosis"] = [draw.choice(CLASSES) for _ in photos]  # The clinician's first impression.
    return dict(draw.sample(list(columns.items()), len(columns)))


def save(columns, folder, draw):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    if draw.random() < 0.2:
        rows = [["Biopsies, spring"], [], *rows, []]
    if draw.random() < 0.2:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
        book.save(folder / "table.xlsx")
        return folder / "table.xlsx"
    text = io.StringIO()
    csv.writer(text, delimiter=draw.choice(",;\t"), lineterminator=draw.choice(["\n", "\r\n"])).writerows(rows)
    (folder / "table.csv").write_bytes(text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return folder / "table.csv"


def test_a_table_gives_the_truth_or_is_refused(tmp_path):
    outcomes = Counter()
    for seed in range(LAYOUTS):
        draw = random.Random(seed)
        photos = clinic(draw)
        draw.shuffle(photos)
        columns = columns_of(photos, draw)
        present = {photo.path: photo for photo in photos if photo.is_there}
        uses = [Use.REFERENCES, Use.IDS] if "lesion_id" in columns else [Use.REFERENCES]
        try:
            reading = read_table(
                save(columns, tmp_path, draw), ImageFiles(tmp_path / "photos", present), CLASSES, *uses
            )
        except InputError:
            outcomes["refused"] += 1
            continue
        outcomes["read"] += 1
        assert reading.classes == {path: photo.diagnosis for path, photo in present.items()}, seed
        pairs = {(lesion, present[path].patient, present[path].lesion) for path, lesion in reading.lesions.items()}
        assert len(pairs) == len({lesion for lesion, _, _ in pairs}) == len({pair[1:] for pair in pairs}), seed
        for report in reading.reports:
            assert (report.rows, report.matched, report.unmatched.total) == (
                len(photos),
                len(present),
                len(photos) - len(present),
            ), seed
    assert outcomes["read"] > outcomes["refused"] > 0
