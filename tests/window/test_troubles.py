import json
import logging

from helpers import answer_truly, answers_of, write_table
from PySide6.QtWidgets import QPlainTextEdit

from bal_desktop import preferences
from bal_desktop.gui.app import startup as app
from bal_desktop.gui.widgets.table_dialog import TableDialog
from bal_desktop.training.trainer import Trainer


def test_an_exception_in_the_worker_is_logged_without_names_and_labelling_goes_on(
    user, create, truth, cache, monkeypatch
):
    patient = "Zofia" + "_Kowalczyk"

    def fail(*_):
        raise OSError(f"cannot read {patient}.jpg")

    monkeypatch.setattr(logging.getLogger("bal_desktop"), "handlers", [])
    monkeypatch.setattr(Trainer, "run_round", fail)
    app._start_log()
    user.open(create(cache=cache))
    user.until(lambda: "Something went wrong" in user.banner)
    user.answer(truth, 7)
    logging.getLogger("bal_desktop").handlers[0].close()
    logged = preferences.log_file().read_text("utf-8")
    assert ("in fail" in logged, patient in logged, user.space.study.answers) == (True, False, 7)


def test_the_image_folder_vanishes_and_labelling_goes_on_when_it_returns(user, create, own_images, truth, cache):
    user.open(create(own_images, cache=cache))
    user.until(lambda: not user.space.study.loop.is_scanning)
    away = own_images.rename(own_images.with_name("away"))
    user.answer(truth, 1)
    assert "is missing" in user.banner
    away.rename(own_images)
    user.answer(truth, 3)
    assert (user.banner, len({row["image"] for row in answers_of(user.space.study)})) == ("", 4)


def test_a_damaged_study_offers_its_backups_and_another_computers_can_be_taken_over(user, create, truth, cache):
    study = create(cache=cache)
    answer_truly(study, truth, 9)
    study.close()
    (study.path / "study.sqlite").write_bytes(b"damaged" * 1000)
    (study.path / "study.holder").write_text(json.dumps(["ward-3", "reader"]))
    user.window.open_study(study.path)
    for cause, remedy in (("ward-3", "Take over"), ("is damaged", "Restore from the backups")):
        user.until(lambda cause=cause: cause in user.banner)
        user.remedy(remedy)
    user.until(lambda: user.space)
    assert ("with 9 answers" in user.banner, user.space.study.answers) == (True, 9)


def test_an_ambiguous_table_is_previewed_and_mapped_when_a_study_starts(user, own_images, tmp_path):
    rows = [(file.stem, f"{index % 2}.0") for index, file in enumerate(own_images.iterdir())]
    user.window.show_new_study(own_images)
    form = user.window.new_study
    form.reference.setText(str(write_table(tmp_path / "t.csv", [*rows, ("absent1", "0.0")])))
    form.folder.setText(str(tmp_path / "study"))
    form.start.click()
    user.until(lambda: (dialog := form.findChild(TableDialog)) and dialog.meanings)
    dialog = form.findChild(TableDialog)
    assert (dialog.summary.text(), dialog.ok.isEnabled()) == (
        "12 rows name an image; 1 name files that are not here.",
        False,
    )
    for value, name in (("0.0", "Benign"), ("1.0", "Malignant")):
        dialog.meanings[value].setCurrentText(name)
    user.until(dialog.ok.isEnabled)
    dialog.ok.click()
    form.start.click()
    user.until(lambda: user.space and not user.space.study.loop.is_scanning)
    assert sorted(case.reference for case in user.space.study.review.references()) == ["benign"] * 6 + ["malignant"] * 6


def test_ids_are_added_from_a_column_that_the_user_marks_as_the_lesion(
    user, create, own_images, cache, dialogs, tmp_path
):
    user.open(create(own_images, cache=cache))
    dialogs.append(
        write_table(
            tmp_path / "t.csv",
            [(file.name, "x", index // 3) for index, file in enumerate(own_images.iterdir())],
            ["image", "room", "spot"],
        )
    )
    user.choose("Add lesion or patient ids…")
    dialog = user.window.findChild(TableDialog)
    user.until(lambda: dialog.columns)
    dialog.columns["lesion_column"].setCurrentText("spot")
    user.until(dialog.ok.isEnabled)
    dialog.ok.click()
    assert len(set(user.space.study.inspect().snapshot.pool.lesion)) == 4


def test_the_doctor_is_in_the_help_menu(user):
    user.choose("Check this computer…")
    user.until(lambda: "Everything works." in user.window.findChild(QPlainTextEdit).toPlainText())


def test_a_long_studys_pages_fill_in_from_another_thread(user, create, truth, reference, cache, monkeypatch):
    monkeypatch.setattr("bal_desktop.gui.study_model.QUICK_TO_ASSESS", 10)
    answer_truly(study := create(reference=reference, cache=cache), truth, 40)
    user.open(study)
    user.until(lambda: "\n40\n" in user.visit("Progress").values.text())
    user.until(lambda: user.visit("Expert").sitting.currentText().endswith("40 answers"))
