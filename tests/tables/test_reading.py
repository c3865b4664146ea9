from pathlib import Path

import openpyxl
import pytest
from helpers import read_rows

from bal_desktop import BalError, TableFile
from bal_desktop.diagnoses import presets
from bal_desktop.errors import AmbiguousTableError
from bal_desktop.tables import ImageFiles, Use, read_classes, read_table, write_csv

PATHS = ["a1.jpg", "sub/b2.JPG", "Müller 3.png", "x/same.jpg", "y/same.jpg"]
EXPECTED = {"a1.jpg": "mel", "sub/b2.JPG": "nv", "Müller 3.png": "nv"}
CLEAN = "image,label\na1.jpg,mel\nsub/b2.JPG,nv\nMüller 3.png,nv\n"


@pytest.fixture
def table(tmp_path):
    def write(content):
        file = tmp_path / "t.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return write


def files(paths=PATHS):
    return ImageFiles(Path("/photos").absolute(), paths)


def labels(file, paths=PATHS, classes=("mel", "nv")):
    return read_table(file, files(paths), classes, Use.REFERENCES).classes


def read_ids(file, paths=PATHS):
    return read_table(file, files(paths), (), Use.IDS)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.removeprefix("image,label\n"),
        "Biopsies, March, 2026\n\n" + CLEAN.replace(",", ";") + ";\n;\n",
        "Dx , Age,File\n Melanoma ,50,A1\nmel,3,absent\nNV,,C:\\scans\\sub\\b2.jpg\nnaevus,4,müller 3\nN/A,5,x/same\n",
        "image,MEL,NV,BCC\nabsent,0,0,1\na1,1.0,0.0,0.0\nb2_downsampled,0.0,1.0,0.0\nMüller 3,0.0,1.0,0.0\n",
        "image,dx,label\na1,Melanoma,mel\nb2,nevus,nv\nMüller 3,nv,nv\n",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(table, content):
    assert labels(table(content)) == EXPECTED


def test_utf8_is_never_taken_for_another_encoding(table):
    paths = ["Tata 👩‍🔬 ✅.jpg", *(f"ISIC_00{number}.jpg" for number in range(6))]
    file = table("image,label\n" + "".join(f"{path},nv\n" for path in paths))
    assert list(labels(file, paths)) == paths


def test_classes_are_read_by_their_commonest_spelling(table):
    assert read_classes(table("image,label\na1,NV\nb2,nv\nx/same,nv\ny/same,Mel\n"), files()) == ["Mel", "nv"]


def test_one_hot_classes_are_read_from_the_header(table):
    assert read_classes(table("Title\nimage,mel,nv\nabsent,1,0\na1,1,0\n"), files()) == ["mel", "nv"]


def test_a_workbook_reads_like_a_clean_table(tmp_path):
    book = openpyxl.Workbook()
    for line in CLEAN.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "t.xlsx")
    assert labels(tmp_path / "t.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("image,label\n", "no rows below its header"),
        ("image,label\nelsewhere.jpg,nv\n", "No row of t.csv matches an image"),
        (CLEAN + "a1,nv\n", "two diagnoses: “mel” in row 2 and “nv” in row 5"),
        (CLEAN + "same.jpg,nv\n", "Row 5 .* could be x/same.jpg or y/same.jpg"),
        (CLEAN + "x/same.jpg,wart\n", "“wart” in row 5"),
        ("image,label\na1,0\nb2,1\n", "“0” in row 2, “1” in row 3"),
        ("image,mel,nv\na1,0,0\n", "“no mark” in row 2"),
        ("image,mel,nv\na1,1,1\n", "“mel . nv” in row 2"),
        ("image,mel,nv\na1,1e0,0\nb2,#REF!,1\n", "Row 3 .* “#REF!” under mel"),
        ("image,first,second\na1,mel,nv\n", "“first” and “second” both hold diagnoses"),
        (b"\x89PNG\0\xff\xfe" * 50, "t.csv"),
    ],
)
def test_an_ambiguous_table_names_the_cause(table, content, cause):
    with pytest.raises(BalError, match=cause):
        labels(table(content))


def test_an_unknown_column_of_ids_makes_groups_and_no_lesions(table):
    ids = read_ids(table("image,who\na1,p\nb2,p\n"))
    assert ids.lesions == {}
    assert ids.groups == {"a1.jpg": "p", "sub/b2.JPG": "p"}


def test_placeholders_are_no_ids(table):
    ids = read_ids(table("image,Lesion ID\na1,7\nb2,unknown\nx/same,NA\n"))
    assert list(ids.lesions) == ["a1.jpg"]


def test_lesions_numbered_within_each_patient_stay_apart(table):
    file = table("image,patient_id,lesion_id\na1,p,1\nb2,q,1\nx/same,p,1\ny/same,,1\n")
    lesions = read_ids(file).lesions
    assert len(set(lesions.values())) == 3
    assert lesions["a1.jpg"] == lesions["x/same.jpg"]
    assert lesions["a1.jpg"] != lesions["sub/b2.JPG"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "o.csv", ["note", "n"], [["=1+1", -2], [" @x", 0.5], ['痣, "two"\nlines', None]])
    assert [list(row.values()) for row in read_rows(tmp_path / "o.csv")] == [
        ["'=1+1", "-2"],
        ["' @x", "0.5"],
        ['痣, "two"\nlines', ""],
    ]


def test_an_export_replaces_only_an_earlier_export(table):
    file = table(CLEAN)
    with pytest.raises(BalError, match="not an earlier export"):
        write_csv(file, ["a"], [])
    assert file.read_text("utf-8") == CLEAN
    write_csv(file, ["a"], [[1]], overwrite=True)
    write_csv(file, ["a"], [[2]])
    assert read_rows(file) == [{"a": "2"}]


@pytest.mark.parametrize(
    ("content", "choices"),
    [
        ("a1,1.0\nb2,0E-01\nMüller 3,0\n", {"mapping": {"0": "nv", "1": "Melanoma"}}),
        (
            "image,melanoma,keratosis\na1,1,0\nb2,0,0\nMüller 3,0,0\nx/same,0,1\n",
            {"mapping": {"no mark": "nv", "keratosis": ""}},
        ),
        ("image,first,second\na1,nv,mel\nb2,nv,nv\nMüller 3,mel,nv\n", {"label_column": "Second"}),
        ("a1,nv,mel\nb2,nv,nv\nMüller 3,mel,nv\n", {"label_column": "3", "image_column": "1"}),
        (CLEAN + "same,mel\nx/same,nv\nx/same,mel\n", {"skip_ambiguous": True}),
    ],
)
def test_the_users_choices_settle_an_ambiguous_table(table, content, choices):
    with pytest.raises(AmbiguousTableError):
        labels(table(content))
    assert labels(TableFile(table(content), **choices)) == EXPECTED


def test_a_column_is_the_lesion_only_if_the_user_says_so(table):
    file = table("image,spot,person\na1,S-40417,p\nb2,S-40417,p\n")
    with pytest.raises(AmbiguousTableError, match="--lesion-column"):
        read_ids(file)
    ids = read_ids(TableFile(file, lesion_column="spot"))
    assert ids.lesions["a1.jpg"] == ids.lesions["sub/b2.JPG"]
    assert ids.groups == {}


def test_a_folder_for_each_class_reads_like_a_table(tmp_path):
    for path in ("Melanoma/a1.jpg", "nv/2020/b2.png", "nv/Müller 3.png", "nv/Thumbs.db"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    # The pool's files are not these, so their names count only if the user says so.
    with pytest.raises(AmbiguousTableError, match="--match-names"):
        labels(tmp_path)
    assert labels(TableFile(tmp_path, match_names=True)) == EXPECTED
    assert labels(TableFile(tmp_path, match_names=True, label_column="top folder")) == EXPECTED


@pytest.mark.parametrize(
    ("name", "mapping"),
    [
        ("HAM10000_metadata.csv", {}),
        ("ISIC2018_Task3_Training_GroundTruth.csv", {}),
        ("ISIC_2019_Training_GroundTruth.csv", {"SCC": "akiec"}),
        ("isic-archive_ham10000_metadata.csv", {"Squamous cell carcinoma, NOS": "akiec"}),
    ],
)
def test_published_tables_agree_with_the_truth(data, name, mapping):
    truth = {row["image"]: row["label"] for row in read_rows(data / "ham10000" / "pool_truth.csv")}
    classes = list(presets()["The seven ISIC classes"])
    assert labels(TableFile(data / "tables" / name, mapping=mapping), truth, classes) == truth


@pytest.mark.parametrize(
    ("name", "mapping"),
    [
        ("ISBI2016_ISIC_Part3_Training_GroundTruth.csv", {}),
        ("ISBI2016_ISIC_Part3_Test_GroundTruth.csv", {"0": "benign", "1": "malignant"}),
        ("ISIC-2017_Training_Part3_GroundTruth.csv", {"melanoma": "malignant", "no mark": "benign"}),
        ("ISIC_2019_Training_GroundTruth.csv", {"MEL": "malignant", "NV": "benign"}),
    ],
)
def test_published_tables_agree_on_the_melanomas(data, name, mapping):
    truth = {row["image"]: row["label"] for row in read_rows(data / "melanoma" / "truth.csv")}
    found = labels(TableFile(data / "tables" / name, mapping=mapping), truth, ["benign", "malignant"])
    assert len(found) > 100
    assert len(found.items() - truth.items()) <= 2  # The 2016 table differs from the Archive on two images.


@pytest.mark.parametrize(
    "name", ["HAM10000_metadata", "ISIC2018_Task3_Training_LesionGroupings", "isic-archive_ham10000_metadata"]
)
def test_published_tables_agree_on_the_lesions(data, name):
    known = {row["image"]: row["lesion_id"] for row in read_rows(data / "ham10000" / "pool_lesions.csv")}
    lesions = read_ids(data / "tables" / f"{name}.csv", known).lesions
    # The ids differ, but they pair off one to one.
    pairs = {(lesions[image], known[image]) for image in known}
    assert len(pairs) == len(set(known.values()))
    assert len(pairs) == len(set(lesions.values()))
