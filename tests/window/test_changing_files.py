"""Image files that move, change or vanish while their study is open in the window."""

import threading

import pytest
from helpers import answers_of, labels_of
from PySide6.QtCore import Qt

from bal_desktop.core import scanning
from bal_desktop.errors import UnreadableImageError
from bal_desktop.gui import image_loader

JPEG_COMMENT = b"\xff\xfe\x00\x08edited"
NOT_LOADED_YET = 5
"""The image at this place of the batch is not among those that are loaded ahead of the first."""


@pytest.fixture
def batch(user, create, own_images, cache):
    """The questions of a study of twelve images, which is open at the first and has no scan under way."""
    first = user.open(create(own_images, cache=cache))
    user.settle()
    return user.space.study.batch_of(first)


@pytest.fixture
def may_scan(batch, monkeypatch):
    """Scans wait until the test sets this event."""
    allowed = threading.Event()
    list_files = scanning.list_files

    def list_when_allowed(*arguments):
        allowed.wait(90)
        return list_files(*arguments)

    monkeypatch.setattr(scanning, "list_files", list_when_allowed)
    yield allowed
    allowed.set()


def test_a_file_that_is_being_looked_for_takes_no_answer_and_shows_once_it_is_found(user, batch, truth, may_scan):
    moved = batch[NOT_LOADED_YET]
    folder = moved.path.parent / "moved"
    folder.mkdir()
    moved.path.rename(folder / moved.path.name)
    user.answer(truth, NOT_LOADED_YET)
    user.until(lambda: user.page.viewer.message == "Looking for this image…")
    user.page.viewer.repaint()
    user.press("x")
    assert user.space.study.answers == NOT_LOADED_YET
    may_scan.set()
    found = user.seen()
    assert found.id == moved.id
    assert found.path.parent == folder
    assert user.page.viewer.picture.levels


def test_a_deleted_file_is_passed_over(user, batch, truth):
    batch[NOT_LOADED_YET].path.unlink()
    user.answer(truth, NOT_LOADED_YET)
    assert user.seen() == batch[NOT_LOADED_YET + 1]


def test_an_image_that_still_cannot_be_shown_after_a_scan_can_only_be_called_unusable(user, batch, truth, monkeypatch):
    load = image_loader.load_identified

    def load_all_but_one(file, *arguments, **options):
        if file == batch[NOT_LOADED_YET].path:
            raise UnreadableImageError("it is cut short")
        return load(file, *arguments, **options)

    monkeypatch.setattr(image_loader, "load_identified", load_all_but_one)
    user.answer(truth, NOT_LOADED_YET)
    question = user.seen()
    assert "cannot be shown: it is cut short" in user.page.viewer.message
    user.press("1")
    assert user.space.study.answer_to(question) is None
    user.press("x")
    assert user.space.study.answer_to(question) == "unusable"


def test_editing_every_files_metadata_loses_no_answer_and_no_question(user, batch, own_images, truth):
    user.space.bar.pause.click()
    user.answer(truth, 2)
    for file in own_images.iterdir():
        content = file.read_bytes()
        file.write_bytes(content[:2] + JPEG_COMMENT + content[2:])
    user.answer(truth, 10)
    user.until(lambda: "Nothing is left to ask" in user.page.viewer.message)
    labels = {name: row["label"] for name, row in labels_of(user.space.study).items()}
    assert labels == {file.name: truth[file.name] for file in own_images.iterdir()}
    assert user.space.study.answers == 12
    assert user.banner == ""


def test_no_answer_is_taken_while_the_image_folder_is_gone_and_labelling_goes_on_when_it_returns(
    user, batch, own_images, truth
):
    away = own_images.rename(own_images.with_name("away"))
    user.answer(truth, 1)
    user.until(lambda: "Reconnect its drive" in user.banner)
    for key in ("1", "x", Qt.Key_Backspace):
        user.press(key)
    assert user.page.question is None
    assert user.space.study.answers == 1
    user.remedy("Try again")
    user.settle()
    assert "Reconnect its drive" in user.banner

    away.rename(own_images)
    user.answer(truth, 3)
    assert user.banner == ""
    assert len({row["image"] for row in answers_of(user.space.study)}) == 4


def test_a_moved_image_folder_is_located_from_the_banner(user, batch, own_images, dialogs):
    away = own_images.rename(own_images.with_name("away"))
    user.choose("Look for new images")
    user.until(lambda: "Reconnect its drive" in user.banner)
    dialogs.append(away)
    user.remedy("Locate images…")
    assert user.seen().path == away / batch[0].path.name
