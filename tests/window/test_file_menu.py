"""Exporting, predicting and adding a table from the File menu."""

from helpers import read_rows, write_table

from bal_desktop.gui.widgets.table_dialog import TableDialog


def test_exports_that_are_asked_for_together_are_all_written(user, create, truth, cache, dialogs, tmp_path):
    user.open(create(cache=cache))
    user.answer(truth, 6)
    files = [tmp_path / "first.csv", tmp_path / "second.csv"]
    dialogs += files
    notices = []
    user.space.model.notice.connect(lambda notice: notices.append(notice))
    user.choose("Every answer…")
    user.choose("Every answer…")
    user.until(lambda: len(notices) == 2)
    assert "Saved" in user.banner
    assert [len(read_rows(file)) for file in files] == [6, 6]


def test_predictions_are_saved_for_a_folder(user, create, truth, reference, cache, own_images, dialogs, tmp_path):
    user.open(create(reference=reference, cache=cache))
    user.answer(truth, 6)
    dialogs += [own_images, tmp_path / "out.csv"]
    user.choose("Predict on a folder…")
    user.until(lambda: "Saved predictions for 12 images" in user.banner)
    assert len(read_rows(tmp_path / "out.csv")) == 12


def test_ids_are_added_from_a_column_that_the_user_marks_as_the_lesion(
    user, create, own_images, cache, dialogs, tmp_path
):
    user.open(create(own_images, cache=cache))
    rows = [(file.name, "x", index // 3) for index, file in enumerate(own_images.iterdir())]
    dialogs.append(write_table(tmp_path / "ids.csv", rows, header=["image", "room", "spot"]))
    user.choose("Add lesion or patient ids…")
    dialog = user.window.findChild(TableDialog)
    user.until(lambda: dialog.columns)
    dialog.columns["lesion_column"].setCurrentText("spot")
    user.until(dialog.ok.isEnabled)
    dialog.ok.click()
    assert user.banner == "Lesion or patient ids: taken for 12 images."
    assert len(set(user.space.study.snapshot().pool.lesion)) == 4


def test_an_image_with_two_diagnoses_is_left_out_if_the_user_says_so(
    user, create, own_images, truth, cache, dialogs, tmp_path
):
    user.open(create(own_images, cache=cache))
    first, second = list(truth)[:2]
    dialogs.append(write_table(tmp_path / "diagnoses.csv", [(first, "mel"), (first, "nv"), (second, "nv")]))
    user.choose("Add references…")
    dialog = user.window.findChild(TableDialog)
    user.until(dialog.problem.text)
    assert not dialog.ok.isEnabled()
    dialog.skip.setChecked(True)
    user.until(dialog.ok.isEnabled)
    dialog.ok.click()
    assert [case.path.name for case in user.space.study.review.references()] == [second]
