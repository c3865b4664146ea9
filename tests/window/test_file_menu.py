"""Exporting and predicting from the File menu."""

import threading

import pytest
from helpers import read_rows

from bal_desktop import Study
from bal_desktop.progress import Stage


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


@pytest.fixture
def slow_export(user, create, own_images, cache, dialogs, tmp_path, monkeypatch):
    """An export that is under way in the window: its file, and the event that lets it finish."""
    may_finish = threading.Event()
    export = Study.export

    def export_when_allowed(study, kind, target, *, progress, **options):
        while not may_finish.wait(0.01):
            progress(Stage.COPYING, 0, 0)
        return export(study, kind, target, **options)

    monkeypatch.setattr(Study, "export", export_when_allowed)
    user.open(create(own_images, cache=cache))
    dialogs.append(tmp_path / "out.csv")
    user.choose("Every answer…")
    return tmp_path / "out.csv", may_finish


def test_every_way_out_of_a_study_asks_before_it_drops_an_export(user, slow_export, create, own_images):
    file, may_finish = slow_export
    space = user.space
    other = create(own_images)
    other.close()
    ways_out = [user.window.close, user.window.show_welcome, user.window.show_new_study]
    for leave in ways_out:
        leave()
        user.click(user.question.stay)
    space.model.apply_and_reload(lambda: space.study.change(batch_size=7))
    assert space.study.settings.batch_size != 7

    user.window.open_study(other.path)
    assert user.question
    may_finish.set()
    user.until(lambda: "Saved" in user.banner)
    assert user.question is None
    assert user.space is space
    assert file.exists()


def test_an_export_is_stopped_on_purpose(user, slow_export):
    file, _ = slow_export
    user.choose("Quit")
    user.click(user.question.go_on)
    assert not user.window.isVisible()
    assert not file.exists()
