"""Which image a row is about, and the account of the rows."""

import shutil
import zipfile

import openpyxl
import pytest
from helpers import draw_noise, labels_of

from bal_desktop import BalError, TableFile
from bal_desktop.cli import main
from bal_desktop.errors import AmbiguousTableError
from bal_desktop.tables import Fate


@pytest.fixture
def pool(tmp_path):
    def draw(*names, folder="pool", seed=0):
        for number, name in enumerate(names, start=seed):
            draw_noise(tmp_path / folder / name, number)
        return tmp_path / folder

    return draw


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return write


def classes_of(study):
    return {image: row["label"] for image, row in labels_of(study).items()}


def test_row_numbers_do_not_beat_file_names(create, pool, table):
    file = table("id,file,dx\n1,2.jpg,mel\n2,1.jpg,nv\n3,lost.jpg,nv\n")
    assert classes_of(create(pool("1.jpg", "2.jpg", "3.jpg"), reference=file)) == {"2.jpg": "mel", "1.jpg": "nv"}


def test_a_camera_name_is_no_header(create, pool, table):
    file = table("Bild,Befund\nIMG_9,nv\nIMG_4,mel\nIMG_5,nv\n")
    study = create(pool("IMG_4.jpg", "IMG_5.jpg"), reference=file)
    assert (study.imports[0].rows, study.imports[0].columns["images"]) == (3, "Bild")


def test_photos_in_one_row_are_views_of_one_case(create, pool, table):
    file = table("photo 1,photo 2,dx\na.jpg,b.jpg,mel\nc.jpg,,nv\nd.jpg,lost.jpg,nv\n")
    study = create(pool("a.jpg", "b.jpg", "c.jpg", "d.jpg"), reference=file)
    assert classes_of(study) == {"a.jpg": "mel", "b.jpg": "mel", "c.jpg": "nv", "d.jpg": "nv"}
    assert len(set(study.snapshot().pool.lesion)) == 3
    assert study.imports[0].absent_views.examples == ("row 4 (“lost.jpg”)",)


def test_columns_of_photos_that_are_no_views_are_asked_about(create, pool, table):
    file = table("image,other,dx\na.jpg,b.jpg,mel\nb.jpg,c.jpg,nv\n")
    images = pool("a.jpg", "b.jpg", "c.jpg")
    with pytest.raises(AmbiguousTableError, match="name different images"):
        create(images, reference=file)
    assert classes_of(create(images, reference=TableFile(file, "image"))) == {"a.jpg": "mel", "b.jpg": "nv"}


def test_the_table_of_a_second_folder_leaves_the_first_ones_namesake_alone(create, pool, table):
    study = create(pool("IMG_1.jpg"))
    more = pool("IMG_1.jpg", "IMG_2.jpg", folder="more", seed=5)
    file = table("image,dx\nIMG_1.jpg,mel\nIMG_2.jpg,nv\n")
    with pytest.raises(AmbiguousTableError, match="--within"):
        study.edit.add_tables([TableFile(file, uses=["references"])], images=more)
    assert study.files() == ["IMG_1.jpg"]

    study.edit.add_tables([TableFile(file, uses=["references"], within=more)], images=more)
    assert classes_of(study) == {(more / "IMG_1.jpg").as_posix(): "mel", (more / "IMG_2.jpg").as_posix(): "nv"}


def test_an_export_follows_its_pictures_and_not_their_names(create, pool, table, tmp_path):
    first = create(pool("a.jpg", "b.jpg"), reference=table("image,dx\na.jpg,mel\nb.jpg,nv\n"))
    first.export_labels(tmp_path / "export.csv")
    swapped = pool("b.jpg", "a.jpg", folder="swapped")
    assert classes_of(create(swapped, labels=tmp_path / "export.csv")) == {"b.jpg": "mel", "a.jpg": "nv"}
    with pytest.raises(AmbiguousTableError, match="other content"):
        create(pool("a.jpg", "b.jpg", folder="strangers", seed=7), labels=tmp_path / "export.csv")


def test_a_table_goes_by_the_names_that_the_files_have_now(create, pool, table):
    study = create(pool("a.jpg", "b.jpg"))
    list_files = study.edit.file_lister()
    pool("b.jpg", "a.jpg")
    with pytest.raises(BalError, match="has changed"):
        list_files(lambda *_: None)
    study.edit.add_references(table("image,dx\na.jpg,mel\n"))
    assert classes_of(study) == {"a.jpg": "mel"}


def test_copies_in_two_folders_are_one_image(create, pool, table):
    images = pool("x/a.jpg", "x/b.jpg")
    shutil.copytree(images / "x", images / "y")
    study = create(images, reference=table("image,dx\na.jpg,mel\n"))
    assert classes_of(study) == {"x/a.jpg": "mel", "y/a.jpg": "mel"}


def test_a_patient_column_tells_camera_names_apart(create, pool, table):
    file = table("patient,photo,dx\n7,IMG_1,mel\n8,IMG_1,nv\n9,IMG_1,bcc\n9,IMG_2,bcc\n")
    study = create(pool("007/IMG_1.jpg", "008/IMG_1.jpg", "008/IMG_2.jpg"), reference=file)
    assert classes_of(study) == {"007/IMG_1.jpg": "mel", "008/IMG_1.jpg": "nv"}


@pytest.mark.parametrize("header", ["Pat.-Nr.;Visit", "Hospital number;Visit", "Who;When"])
def test_a_row_keeps_to_the_folders_of_its_patient_and_visit(create, pool, table, header):
    images = pool("1001 Smith/May/IMG_1.jpg", "1001 Smith/June/IMG_1.jpg", "1002 Jones/May/IMG_1.jpg")
    file = table(f"{header};photo;dx\n1001;May;IMG_1;nv\n1001;June;IMG_1;mel\n1002;June;IMG_1;bcc\n")
    expected = {"1001 Smith/May/IMG_1.jpg": "nv", "1001 Smith/June/IMG_1.jpg": "mel"}
    assert classes_of(create(images, reference=file)) == expected


def test_an_absent_patients_row_does_not_label_a_namesake(create, pool, table):
    images = pool("P01/IMG_1.jpg", "P01/IMG_2.jpg")
    file = table("who,photo,dx\nP01,IMG_1,nv\nP02,IMG_2,mel\n")
    with pytest.raises(AmbiguousTableError, match="--folder-column"):
        create(images, reference=file)
    assert classes_of(create(images, reference=TableFile(file, folder_column="who"))) == {"P01/IMG_1.jpg": "nv"}
    with pytest.raises(AmbiguousTableError, match="has nothing under “patient”"):
        create(images, reference=table("patient,photo,dx\nP01,IMG_1,nv\n,IMG_2,mel\n"))


def test_a_photo_that_the_second_folder_lacks_is_not_sought_in_the_first(create, pool, table):
    study = create(pool("IMG_1.jpg"))
    study.edit.add_images(pool("IMG_2.jpg", folder="more", seed=5))
    with pytest.raises(AmbiguousTableError, match="--within"):
        study.edit.add_references(table("image,dx\nIMG_1.jpg,mel\nIMG_2.jpg,nv\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('photo,clinical diagnosis,report\na.jpg,nevus,"Melanoma, Breslow 0.6 mm"\n', "both hold diagnoses"),
        ("Fichier;Diagnostic;Conclusion\na.jpg;nevus;mélanome\n", "both hold diagnoses"),
        ("photo,dx,histo_code\na.jpg,nv,8720\n", "both hold diagnoses"),
        (
            "photo,Earlier (choice=Melanoma),Earlier (choice=BCC),Now (choice=Melanoma),Now (choice=Nevus)\n"
            "a.jpg,Checked,Unchecked,Unchecked,Unchecked\n",
            "“Earlier” and “Now” both hold diagnoses",
        ),
        ("photo_1,dx_1,photo_2,dx_2\na.jpg,mel,b.jpg,\n", "may show different lesions"),
        ("image,dx\na.jpg,melanoma, ruled out\nb.jpg,nv\n", "goes on with “ruled out”"),
        ("image,dx\n1.1,mel\n", "may have made of “1.10”"),
    ],
)
def test_a_second_reading_is_asked_about(create, pool, table, text, cause):
    with pytest.raises(AmbiguousTableError, match=cause):
        create(pool("a.jpg", "b.jpg", "1.1.jpg", "1.10.jpg"), reference=table(text))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("image,label,status,source\na,mel,final,lab\n", 1),
        ("image,p_id,p_age,label\na,7,50,mel\n", 1),
        ("DSC_99,nevus\na,melanoma\n", 2),
    ],
)
def test_a_plain_table_is_not_mistaken_for_something_else(create, pool, table, text, rows):
    study = create(pool("a.jpg"), reference=table(text))
    assert (classes_of(study), study.imports[0].rows) == ({"a.jpg": "mel"}, rows)


def test_a_subfolder_with_words_is_not_taken_for_the_class_above_it(create, pool):
    images = pool("Melanoma/2024/a.jpg", "Melanoma/to check/b.jpg")
    with pytest.raises(AmbiguousTableError, match="“to check”"):
        create(images, reference=images)
    study = create(images, reference=TableFile(images, mapping={"to check": ""}))
    assert classes_of(study) == {"Melanoma/2024/a.jpg": "mel"}


def test_label_studio_names_are_decoded(create, pool, table):
    file = table("annotation_id,choice,id,image\n2,Melanoma,1,/data/upload/3/0a1b2c3d-left%20arm.jpg\n")
    assert classes_of(create(pool("left arm.jpg", "1.jpg", "2.jpg"), labels=file)) == {"left arm.jpg": "mel"}


def test_an_unclosed_quote_is_named(create, pool, table):
    file = table('image,dx,note\na.jpg,mel,"odd\nb.jpg,nv,\n')
    with pytest.raises(BalError, match=r"Row 2 .* not closed"):
        create(pool("a.jpg", "b.jpg"), reference=file)


def test_a_second_table_with_its_columns_in_another_order_is_named(create, pool, table):
    file = table("photo,clinical,histology\na.jpg,nv,mel\n\nphoto,histology,clinical\nb.jpg,mel,nv\n")
    with pytest.raises(BalError, match=r"Row 4 .* begins another table"):
        create(pool("a.jpg", "b.jpg"), reference=TableFile(file, label_column="histology"))


def test_an_encoding_can_be_named(create, pool, table):
    file = table("image;dx\nŁódź.jpg;mel\nb.jpg;nv\n", "cp1250")
    study = create(pool("Łódź.jpg", "b.jpg"), reference=TableFile(file, encoding="cp1250"))
    assert classes_of(study) == {"Łódź.jpg": "mel", "b.jpg": "nv"}


def test_a_workbook_is_read_from_the_sheet_with_the_images(create, pool, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Compiled in March"])
    sheet = book.create_sheet("Histology")
    for row in [("image", "dx"), (7, "mel"), (8, None), (9, "nv")]:
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    book.save(tmp_path / "one.xlsx")
    images = pool("0007.jpg", "0008.jpg", "0009.jpg")
    expected = {"0007.jpg": "mel", "0008.jpg": "mel", "0009.jpg": "nv"}
    assert classes_of(create(images, reference=tmp_path / "one.xlsx")) == expected

    book.copy_worksheet(sheet)["B4"] = "bcc"
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(AmbiguousTableError, match="--sheet"):
        create(images, reference=tmp_path / "two.xlsx")
    assert classes_of(create(images, reference=TableFile(tmp_path / "two.xlsx", sheet="histology"))) == expected


def test_merged_cells_of_an_ods_sheet_stand_in_each_row(create, pool, tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [
        cell("image") + cell("dx"),
        cell("a.jpg") + cell("mel", 'table:number-rows-spanned="2"'),
        cell("b.jpg") + "<table:covered-table-cell/>",
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="One">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert classes_of(create(pool("a.jpg", "b.jpg"), reference=tmp_path / "t.ods")) == {"a.jpg": "mel", "b.jpg": "mel"}


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [("t.json", '[{"image": "a.jpg", "dx": "mel"}]', "JSON"), ("t.xls", "<html>a.jpg", "HTML"), ("t.sav", "", "SPSS")],
)
def test_other_formats_are_refused_by_name(create, pool, table, name, text, kind):
    with pytest.raises(BalError, match=kind):
        create(pool("a.jpg"), reference=table(text, name=name))


def test_every_row_is_accounted_for(create, pool, table):
    file = table("image,dx\na.jpg,mel\nlost.jpg,nv\nb.jpg,\nc.jpg,wart\n,nv\nd.jpg,nv\nd.jpg,mel\n")
    choices = TableFile(file, mapping={"wart": ""}, skip_ambiguous=True)
    (report,) = create(pool("a.jpg", "b.jpg", "c.jpg", "d.jpg"), reference=choices).imports
    assert report.columns == {"images": "image", "classes": "dx"}
    assert (report.rows, report.matched, report.images) == (7, 1, 1)
    assert report.unmatched == (1, ("row 3 (“lost.jpg”)",))
    left_out = {fate: rows.total for fate, rows in report.left_out.items()}
    assert left_out == {Fate.NO_VALUE: 1, Fate.BY_CHOICE: 1, Fate.NO_NAME: 1, Fate.TWO_VALUES: 2}


def test_the_commands_print_the_account_and_leave_nothing_behind_when_they_fail(pool, table, tmp_path, capsys):
    study = tmp_path / "new" / "study"
    new = ["new", str(study), "--images", str(pool("a.jpg", "b.jpg")), "--classes", "mel,nv"]
    good = str(table("image,dx\na.jpg,mel\nlost.jpg,nv\n"))
    bad = str(table("image,dx\nb.jpg,wart\n", name="bad.csv"))
    assert main([*new, "--reference", good, "--labels", bad]) == 1
    assert not study.parent.exists()

    assert main(new) == 0
    before = (study / "study.sqlite").read_bytes()
    more = str(pool("c.jpg", folder="more", seed=9))
    assert main(["add", str(study), "--images", more, "--reference", good, "--labels", bad]) == 1
    assert (study / "study.sqlite").read_bytes() == before

    capsys.readouterr()
    assert main(["add", str(study), "--reference", good]) == 0
    assert capsys.readouterr().out.splitlines()[:3] == [
        "table.csv, as confirmed diagnoses: 1 of 2 rows used, for 1 file.",
        "  Columns used: image (images); dx (classes).",
        "  Rows that match no image: 1, namely row 3 (“lost.jpg”).",
    ]
