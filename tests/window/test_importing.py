"""The import dialog, in a new study and in an open one."""

import pytest
from helpers import read_rows, write_table
from PIL import Image
from PySide6.QtCore import Qt

from bal_desktop.gui.importing.dialog import SAY_WHAT_THEY_ARE, ImportDialog

CONFIRMED = "Confirmed diagnoses, for controls"


class Importing:
    """Works the dialog that is open."""

    def __init__(self, user):
        self.user = user
        user.until(self._open_dialogs)
        (self.dialog,) = self._open_dialogs()
        self.wait()

    def _open_dialogs(self):
        return [dialog for dialog in self.user.window.findChildren(ImportDialog) if dialog.isVisible()]

    def wait(self):
        self.user.until(lambda: self.dialog.ok.isEnabled() or self.dialog.problem.text())

    def choose(self, title, option):
        box = self.dialog.form.lists[title]
        box.setCurrentIndex([box.itemText(index) for index in range(box.count())].index(option))
        self.wait()

    def tick(self, title):
        self.dialog.form.boxes[title].click()
        self.wait()

    def take(self):
        assert self.dialog.ok.isEnabled(), self.dialog.problem.text()
        self.dialog.ok.click()

    def row(self, number):
        rows = self.dialog.rows
        return [rows.item(number, column).text() for column in range(1, rows.columnCount())]


@pytest.fixture
def add_table(user, dialogs):
    def add(file):
        dialogs.append(file)
        if user.space:
            user.choose("Add a table…")
        else:
            user.window.new_study.tables.add.click()
        return Importing(user)

    return add


@pytest.fixture
def names(own_images):
    return sorted(file.name for file in own_images.iterdir())


def test_one_table_serves_as_ids_references_and_shown_columns(user, add_table, own_images, names, cache, tmp_path):
    rows = [(name, f"IL_4{index // 2}000", f"{index // 2 % 2}.0", 50) for index, name in enumerate(names)]
    rows.insert(0, ("absent.jpg", "", "0.0", 40))
    table = write_table(tmp_path / "all.csv", rows, ["image", "lesion_id", "result", "age"])
    user.window.show_new_study(own_images)
    form = user.window.new_study
    form.folder.setText(str(tmp_path / "study"))

    importing = add_table(table)
    importing.choose("They are", CONFIRMED)
    assert "not plainly one of the classes. Say" in importing.dialog.problem.text()
    importing.dialog.form.lists["“0.0”"].setCurrentText("Benign")  # The next choice comes before the table is read.
    importing.choose("“1.0”", "Malignant")
    assert importing.dialog.form.boxes["age"].isChecked()
    assert "12 of 13 rows used" in importing.dialog.report.text()
    assert importing.dialog.rows.item(0, 0).text() == "unmatched"
    user.until(lambda: importing.dialog.rows.item(1, 0))
    assert not importing.dialog.rows.item(1, 0).data(Qt.ItemDataRole.DecorationRole).isNull()
    importing.take()

    form.start.click()
    user.settle()
    study = user.space.study
    pool = study.snapshot().pool
    assert sorted(study.classes[index] for index in pool.reference) == ["benign"] * 6 + ["malignant"] * 6
    assert len(set(pool.lesion)) == 6
    assert list(study.settings.shown_columns) == ["age"]


def test_a_table_that_matches_nothing_still_shows_its_rows(user, add_table, create, own_images, names, cache, tmp_path):
    user.open(create(own_images, cache=cache))
    importing = add_table(write_table(tmp_path / "other.csv", [("elsewhere.jpg", "mel")]))
    assert "No row of other.csv matches" in importing.dialog.problem.text()
    assert importing.row(0) == ["elsewhere.jpg", "mel"]
    assert not importing.dialog.ok.isEnabled()


def test_ids_in_doubt_are_asked_about(user, add_table, create, own_images, names, cache, tmp_path):
    user.open(create(own_images, cache=cache))
    rows = [(name, "x", index % 4 + 1) for index, name in enumerate(names)]
    importing = add_table(write_table(tmp_path / "ids.csv", rows, header=["image", "room", "spot"]))
    importing.choose("Same lesion", "spot")
    assert "begins again with each patient" in importing.dialog.problem.text()
    importing.choose("Ids in doubt", "Each is one lesion: join them")
    importing.take()
    assert user.banner == "ids.csv, as lesion and patient ids: 12 of 12 rows used, for 12 files."
    assert len(set(user.space.study.snapshot().pool.lesion)) == 4


def test_diagnoses_are_hidden_beside_pictures_unless_asked_for(
    user, add_table, create, own_images, names, cache, tmp_path
):
    user.open(create(own_images, cache=cache))
    importing = add_table(write_table(tmp_path / "seen.csv", [(names[0], "mel")]))
    assert importing.dialog.problem.text() == SAY_WHAT_THEY_ARE
    assert importing.row(0) == [names[0], "hidden"]
    importing.dialog.show_diagnoses.click()
    assert importing.row(0) == [names[0], "mel"]
    importing.dialog.reject()

    rows = [(names[0], "mel"), (names[1], "nv"), (names[2], "nv"), (names[2], "mel")]
    importing = add_table(write_table(tmp_path / "confirmed.csv", rows))
    importing.choose("They are", CONFIRMED)
    importing.tick("Leave out the rows in doubt")
    importing.take()
    retired = {case.path.name: case.retired for case in user.space.study.review.references()}
    assert retired == {names[0]: True, names[1]: False}


def test_tables_that_disagree_are_decided_on_the_review_page(
    user, add_table, create, own_images, names, cache, tmp_path
):
    user.open(create(own_images, cache=cache, labels=write_table(tmp_path / "first.csv", [(names[0], "mel")])))
    importing = add_table(write_table(tmp_path / "second.csv", [(names[0], "nv")]))
    importing.choose("They are", "Labels made elsewhere")
    importing.take()
    assert "Tables disagree" in user.banner
    page = user.visit("Review")
    user.until(lambda: page.viewer.shown_at)
    assert page.answers.text() == "Tables disagree on this lesion: Melanoma or Melanocytic nevus."
    user.press(page.panel.buttons.by_answer["nv"].key)
    assert user.space.study.review.disputed() == []


def test_milk10k_comes_in_by_clicks(user, add_table, data, tmp_path):
    milk = data / "milk10k"
    user.window.show_new_study(milk / "images")
    form = user.window.new_study
    form.preset.setCurrentText("The eleven MILK10k classes")
    form.folder.setText(str(tmp_path / "study"))
    importing = add_table(milk / "metadata.csv")
    importing.tick("site")
    importing.take()
    importing = add_table(milk / "truth.csv")
    importing.choose("They are", CONFIRMED)
    importing.take()
    importing = add_table(milk / "archive.csv")
    importing.choose("They are", CONFIRMED)
    # The Archive gives some lesions no finer level than these, which hold several classes.
    importing.choose("“Benign soft tissue proliferations - Vascular”", "Other benign")
    importing.choose("“Benign soft tissue proliferations - Fibro-histiocytic”", "Other benign")
    importing.take()

    form.start.click()
    user.settle()
    study = user.space.study
    pool = study.snapshot().pool
    lesion_of = {row["isic_id"]: row["lesion_id"] for row in read_rows(milk / "metadata.csv")}
    truth = {row["lesion_id"]: row for row in read_rows(milk / "truth.csv")}
    lesions = [lesion_of[path.rpartition("/")[2].removesuffix(".jpg")] for path in pool.paths]
    assert len(lesions) == len(lesion_of)
    assert (pool.reference >= 0).all()
    marks = [truth[lesion][study.classes[index].upper()] for lesion, index in zip(lesions, pool.reference, strict=True)]
    assert {float(mark) for mark in marks} == {1}
    assert len(set(zip(lesions, pool.lesion, strict=True))) == len(set(pool.lesion)) == len(truth)


def test_the_model_is_measured_on_other_images_from_the_results_page(
    user, dialogs, create, images, own_images, truth, cache, tmp_path
):
    study = create(own_images, cache=cache)
    study.edit.import_labels(write_table(tmp_path / "labels.csv", list(truth.items())[:11]))
    user.open(study)
    results = user.visit("Results")
    panel = results.outside
    results.tabs.setCurrentWidget(panel)
    dialogs.append(images)
    panel.form.choose.click()
    panel.start.click()
    assert "Add a table" in panel.status.text()

    rows = [(name, label.replace("bkl", "X1"), 1 + number % 2) for number, (name, label) in enumerate(truth.items())]
    dialogs.append(write_table(tmp_path / "truth.csv", rows, ["image", "label", "skin_tone"]))
    panel.form.tables.add.click()
    importing = Importing(user)
    assert not importing.dialog.show_diagnoses.isVisible()
    importing.choose("“X1”", "Benign keratosis")
    importing.take()
    panel.start.click()
    panel.stop.click()
    panel.start.click()
    user.until(lambda: panel.evaluation)
    assert "148 cases" in panel.basis.text()
    assert "12 because they are in the model's pool" in panel.account.text()

    panel.by.setCurrentText("skin_tone")
    user.until(lambda: len(panel.overall.rows) == 2)
    panel.detection.cellClicked.emit(0, 0)
    outside = rows[12:]
    cancers = {name for name, label, tone in outside if label in ("mel", "bcc") and tone == 1}
    assert {row[0] for row in panel.cases.table.rows} == cancers
    user.until(lambda: panel.cases.viewer.picture)
    dialogs.append(tmp_path / "cases.csv")
    panel.save.click()
    user.until(lambda: "Saved" in user.banner)
    saved = read_rows(tmp_path / "cases.csv")
    assert {row["image"] for row in saved if row["truth_malignant"] == "true" and row["by_skin_tone"] == "1"} == cancers


def test_a_tall_picture_is_shown_whole_beside_its_row(user, add_table, own_images, tmp_path):
    Image.new("RGB", (200, 400), "red").save(own_images / "tall.png")
    user.window.show_new_study(own_images)

    importing = add_table(write_table(tmp_path / "ids.csv", [("tall.png", "IL_1")], ["image", "lesion_id"]))
    user.until(lambda: importing.dialog.rows.item(0, 0))

    shown = importing.dialog.rows.item(0, 0).data(Qt.ItemDataRole.DecorationRole)
    assert (shown.width(), shown.height()) == (30, 60)
    importing.dialog.reject()
