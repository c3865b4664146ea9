"""Exporting and predicting from the File menu."""

from helpers import read_rows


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
