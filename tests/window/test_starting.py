"""Starting a study in the window, and opening one: also one that is in use, damaged or out of date."""

import json
import threading

import pytest
from helpers import answer_truly

from bal_desktop import Study
from bal_desktop.gui.pages.start.new_study import TYPED
from bal_desktop.study.loop import Loop


def test_a_new_user_mends_a_mistake_starts_a_study_and_finds_it_again(user, own_images, tmp_path):
    (own_images / "broken.jpg").write_text("no image")
    (tmp_path / "empty").mkdir()
    user.window.welcome.new.click()
    form = user.window.new_study
    form.images.setText(str(tmp_path / "empty"))
    form.preset.setCurrentText(TYPED)
    form.typed.setText("<b>mole</b>, R&D")
    form.folder.setText(str(tmp_path / "skin"))
    form.start.click()
    user.until(lambda: "is empty" in form.problem.text())

    form.images.setText(str(own_images))
    form.folder.setText(str(tmp_path / "skin"))
    form.start.click()
    user.seen()
    user.press("2")
    question = user.seen()
    assert user.space.study.classes == ("<b>mole</b>", "R&D")
    user.until(lambda: "Skipped files: 1" in user.banner)
    skipped = user.visit("Progress").skipped
    user.until(skipped.stringList)
    assert skipped.stringList()[0].startswith("broken.jpg: not a JPEG")

    user.choose("Close")
    recent = user.window.welcome.recent
    user.click(recent.viewport(), recent.visualItemRect(recent.item(0)).center())
    assert user.seen() == question
    assert user.space.study.answers == 1


def test_a_folder_of_images_opens_the_form(user, own_images):
    user.window.open_path(own_images)
    assert user.window.new_study.isVisible()
    assert user.window.new_study.images.text() == str(own_images)


def test_the_demo_needs_no_files(user):
    user.window.welcome.demo.click()
    user.seen()
    user.settle()
    assert user.space.study.settings.synthetic
    assert user.space.study.summary().images == 300


def test_a_study_that_is_open_elsewhere_is_explained(user, create, own_images):
    user.window.open_study(create(own_images).path)
    user.until(lambda: "already open" in user.banner)
    assert user.window.welcome.isVisible()


@pytest.fixture
def half_opened(user, create, own_images, cache, monkeypatch):
    """The folder of a study whose lock the window has taken, and an event that lets the opening go on."""
    study = create(own_images, cache=cache)
    study.close()
    has_lock = threading.Event()
    may_go_on = threading.Event()

    def wait(loop):
        has_lock.set()
        may_go_on.wait(90)

    monkeypatch.setattr(Loop, "prepare", wait)
    user.window.open_study(study.path)
    user.until(has_lock.is_set)
    return study.path, may_go_on


def test_a_study_that_is_asked_for_twice_opens_once(user, half_opened):
    folder, may_go_on = half_opened
    user.window.open_study(folder)
    may_go_on.set()
    user.until(lambda: user.space or user.banner)
    assert user.banner == ""


def test_an_opening_that_is_given_up_lets_go_of_the_study(user, half_opened):
    folder, may_go_on = half_opened
    user.choose("New study…")
    may_go_on.set()
    user.window.close()
    assert user.space is None
    Study.open(folder).close()


def test_a_damaged_study_offers_its_backups_and_another_computers_can_be_taken_over(user, create, truth, cache):
    study = create(cache=cache)
    answer_truly(study, truth, 9)
    study.close()
    (study.path / "study.sqlite").write_bytes(b"damaged" * 1000)
    (study.path / "study.holder").write_text(json.dumps(["ward-3", "reader"]))
    user.window.open_study(study.path)
    user.until(lambda: "ward-3" in user.banner)
    user.remedy("Take over")
    user.until(lambda: "is damaged" in user.banner)
    user.remedy("Restore from the backups")
    user.until(lambda: user.space)
    assert "with 9 answers" in user.banner
    assert user.space.study.answers == 9


def test_answers_that_come_back_from_the_journal_are_announced(user, create, truth, cache):
    study = create(cache=cache)
    database = study.path / "study.sqlite"
    answer_truly(study, truth, 3)
    old_copy = database.read_bytes()
    answer_truly(study, truth, 6)
    study.close()
    database.write_bytes(old_copy)
    user.open(study)
    assert "Answers that were brought back: 6." in user.banner
    assert user.space.study.answers == 9
