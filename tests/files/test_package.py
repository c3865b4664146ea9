import base64
import hashlib
import json
import os
import re
import shutil
import zipfile
from collections import Counter, defaultdict

import numpy as np
import openpyxl
import pytest
from helpers import labels_of, read_rows, write_dicom, write_table, wrong_class
from PIL import ExifTags, Image
from sklearn.metrics import cohen_kappa_score

from bal_desktop import BalError, Study
from bal_desktop.cli import main
from bal_desktop.demo.practice import CLASSES
from bal_desktop.images import load
from bal_desktop.study import Field

PLANTED = "Kowalczyk"
FORMULA = "{=SUM(A1)}"
FIELDS = [
    "confidence",
    "seven-point",
    Field("remark", "text"),
    Field("was text", "text"),
    Field("sum", options=[FORMULA, "b"]),
]


def plant_images(folder, images, truth):
    """Write JPEGs, some on their side, and DICOMs with the planted name in and on them, and return their classes."""
    folder.mkdir(parents=True)
    labels = {}
    for index, name in enumerate(list(truth)[:64]):
        file = folder / f"{PLANTED} {index}.jpg"
        exif = Image.Exif()
        exif[ExifTags.Base.ImageDescription] = PLANTED
        exif[ExifTags.Base.Orientation] = 6 if index % 3 == 1 else 1
        with Image.open(images / name) as image:
            if index % 3:
                image.save(file, exif=exif, comment=PLANTED)
            else:
                write_dicom(file, np.asarray(image), PatientName=PLANTED, PatientID=f"{PLANTED}{index // 2}")
        labels[file.name] = truth[name]
    return labels


def answer(study, question, given):
    ticks = ["atypical network"] if given == "mel" else []
    fields = {"confidence": "low" if given == "mel" else "high", "seven-point": ticks, "sum": FORMULA}
    study.answer(question, given, seconds=3, fields=fields | {"remark": PLANTED, "was text": PLANTED})
    study.note(question, PLANTED)


@pytest.fixture(scope="module")
def study(images, truth, tiny_backbone, tmp_path_factory):
    """Two readers' study, with a name in its folders, files, metadata, ids, columns, notes, fields and readers."""
    home = tmp_path_factory.mktemp("clinic") / PLANTED
    labels = plant_images(home / "photos", images, truth)
    (home / "photos" / f"{PLANTED}.txt").write_text("no image")
    ids = [(name, f"{PLANTED} {name}", f"{PLANTED}{index // 2}") for index, name in enumerate(labels)]
    with Study.create(
        home / f"{PLANTED}'s study",
        home / "photos",
        CLASSES,
        groups=write_table(home / "ids.csv", ids, ["image", "lesion_id", "patient_id"]),
        reference=write_table(home / "reference.csv", list(labels.items())[:16]),
        backbone=shutil.copytree(tiny_backbone, home / "backbone"),
        expert=f"Ana {PLANTED}",
        fields=FIELDS,
    ) as study:
        study.edit.add_columns(
            write_table(
                home / "columns.csv",
                [(name, PLANTED, "dermoscopic") for name in labels],
                ["image", "site", "image_type"],
            )
        )
        asked = []
        while len(asked) < 44:
            asked.append(study.next_question())
            answer(study, asked[-1], labels[asked[-1].path.name])
        study.answer(asked[0], "other", fields={"other-diagnosis": PLANTED})

        study.begin_sitting(f"Bo {PLANTED}")
        paths = study.snapshot().pool.paths
        again = [paths.index(question.path.name) for question in asked[1:20] if question.role != "control"]
        for count in range(study.ask_next(again)):
            question = study.next_question()
            answer(study, question, wrong_class(labels[question.path.name], int(count < 3)))
        study.change(fields=[*FIELDS[:3], Field("was text", options=["yes", "no"]), FIELDS[4]])
        yield study


@pytest.fixture(scope="module")
def package(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out") / "package"
    assert main(["export", str(study.path), "--package", str(folder)]) == 0
    return folder


def unpacked(file):
    """Return a file's bytes, and those of all that is packed within it."""
    contents = [file.read_bytes()]
    if file.suffix == ".xlsx":
        with zipfile.ZipFile(file) as archive:
            contents += map(archive.read, archive.namelist())
    if file.suffix == ".html":
        contents += map(base64.b64decode, re.findall(rb'base64,([^"]+)', contents[0]))
    return contents


def test_no_byte_names_anybody_or_an_original_file(study, package):
    secrets = [PLANTED, *study.snapshot().pool.hashes]
    files = [file for file in package.rglob("*") if file.is_file()]
    assert {".jpg", ".png", ".csv", ".xlsx", ".html", ".json", ".safetensors"} <= {file.suffix for file in files}
    for file in files:
        for content in [str(file.relative_to(package)).encode(), *unpacked(file)]:
            assert PLANTED.encode("utf-16-le") not in content
            assert not any(secret.encode() in content for secret in secrets), file
    assert not (package / "model" / "pool.safetensors").exists()
    assert not re.search(r"\d\d:\d\d", (package / "answers.csv").read_text("utf-8-sig"))


def test_the_key_leads_from_each_image_to_the_same_pixels_and_label(study, package):
    key = {row["file_name"]: row["original"] for row in read_rows(package.with_name("package key.csv"))}
    labels = labels_of(study)
    rows = read_rows(package / "metadata.csv")
    assert sorted(key[row["file_name"]] for row in rows) == [
        n for n, row in labels.items() if row["status"] == "settled"
    ]
    assert len(list((package / "images").iterdir())) == len(rows)
    for row in rows:
        original = key[row["file_name"]]
        assert row["dermoscopic"] == "true"
        for column in ("label", "source", "confidence", "expected_share_wrong"):
            assert row[column] == labels[original][column]
        with Image.open(package / row["file_name"]) as copy:
            assert copy.tobytes() == load(study.path.with_name("photos") / original).tobytes()


def test_no_patient_is_in_two_splits(package):
    key = {row["file_name"]: row["original"] for row in read_rows(package.with_name("package key.csv"))}
    rows = read_rows(package / "metadata.csv")
    splits_of_patient = defaultdict(set)
    for row in rows:
        number = int(re.search(r"\d+", key[row["file_name"]])[0])
        splits_of_patient[number // 2].add(row["split"])
    assert {len(splits) for splits in splits_of_patient.values()} == {1}
    sizes = Counter(row["split"] for row in rows)
    assert sizes["train"] > sizes["test"] + sizes["validation"]
    assert min(sizes["test"], sizes["validation"]) > 0


def test_the_answers_give_the_study_s_kappa_and_carry_the_fields(study, package):
    rows = [row for row in read_rows(package / "answers.csv") if row["first_blind"] == "true"]
    first, second = ({row["lesion"]: row["answer"] for row in rows if row["reader"] == f"reader_{n}"} for n in (1, 2))
    (pair,) = study.agreement().pairs
    assert pair.kappa.value == pytest.approx(
        cohen_kappa_score([first[lesion] for lesion in second], [*second.values()])
    )

    melanomas = [
        row for row in read_rows(package / "metadata.csv") if (row["label"], row["source"]) == ("mel", "expert")
    ]
    assert {(row["field_confidence"], row["field_seven_point"]) for row in melanomas} == {("low", "atypical network")}


def test_the_dictionary_the_workbook_and_croissant_describe_the_tables(package):
    workbook = openpyxl.load_workbook(package / "metadata.xlsx")
    croissant = json.loads((package / "croissant.json").read_text("utf-8"))
    dictionary = read_rows(package / "dictionary.csv")
    for name, file, records in zip(
        ("metadata", "answers"), croissant["distribution"], croissant["recordSet"], strict=False
    ):
        rows = read_rows(package / f"{name}.csv")
        header = list(rows[0])
        assert [entry["column"] for entry in dictionary if entry["table"] == f"{name}.csv"] == header
        assert [field["source"]["extract"]["column"] for field in records["field"]] == header
        assert file["sha256"] == hashlib.sha256((package / f"{name}.csv").read_bytes()).hexdigest()

        top, *body = workbook[name].iter_rows()
        assert [cell.value for cell in top] == header
        assert [cells[header.index("image_id")].value for cells in body] == [row["image_id"] for row in rows]
        assert FORMULA in [cells[header.index("field_sum")].value for cells in body]
        assert "f" not in {cell.data_type for cells in body for cell in cells}


def test_the_report_s_methods_are_filled_from_the_study(study, package):
    report = " ".join((package / "report.html").read_text("utf-8").split())
    images = len(read_rows(package / "metadata.csv"))
    for expected in (
        "65 files found",
        "1 not readable as an image",
        f"{64 - images} images left out",
        f"{images} images with a label",
        "2 readers worked on",
        "Kappa of readers 1 and 2",
        f"{study.agreement().pairs[0].kappa.value:.2f}",
        "seven-point: atypical network",
        "De-identification",
    ):
        assert expected in report


def test_a_cut_package_keeps_the_pseudonyms_and_no_key_is_overwritten(study, package, tmp_path):
    whole = read_rows(package / "metadata.csv")
    cut = float(np.median([float(row["confidence"]) for row in whole if row["source"] == "expert"])) + 1e-4
    (tmp_path / "cut key.csv").write_text("another key")
    note = study.export("package", tmp_path / "cut", min_confidence=cut)

    assert "cut key 2.csv" in note
    assert "burnt" in note
    assert (tmp_path / "cut key.csv").read_text() == "another key"
    kept = [row["file_name"] for row in read_rows(tmp_path / "cut" / "metadata.csv")]
    assert kept == [row["file_name"] for row in whole if float(row["confidence"]) >= cut]
    assert 0 < len(kept) < len(whole)


def test_a_package_that_its_authors_have_edited_is_not_replaced(study, package, tmp_path):
    edited = shutil.copytree(package, tmp_path / "edited")
    (edited / "README.md").write_text("CC BY 4.0")
    an_hour_later = (package / "README.md").stat().st_mtime + 3600
    os.utime(edited / "README.md", (an_hour_later, an_hour_later))
    with pytest.raises(BalError, match="has been edited"):
        study.export("package", edited)
    assert (edited / "README.md").read_text() == "CC BY 4.0"


def test_a_study_without_settled_labels_makes_no_package_and_no_key(create, tmp_path):
    with pytest.raises(BalError, match="No label is settled"):
        create().export("package", tmp_path / "out" / "package")
    assert not (tmp_path / "out").exists()
