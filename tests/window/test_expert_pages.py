"""Break advice, and the Expert, Review and Controls pages."""

import numpy as np
import pytest
from helpers import answer_truly, answers_of, labels_of, make_dispute, read_rows, tire, write_table, wrong_class
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.importing.dialog import ImportDialog
from bal_desktop.gui.pages.correction_dialog import CorrectionDialog
from bal_desktop.images import load

REFERENCES = 24


def tiles_of(controls):
    return [controls.tile_of(place) for place in controls.grid.images]


def exhaust(study, truth):
    """Go well past the first advice, so that the fresh assessment of the reopened study gives it too."""
    tire(study, truth)
    assert study.break_advised
    for _ in range(10):
        question = study.next_question()
        study.answer(question, wrong_class(truth[question.path.name], 2), seconds=2)


@pytest.fixture
def advised(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 50, retrain=True)
    exhaust(study, truth)
    user.open(study)
    user.until(lambda: "good moment for a break" in user.banner)
    return user


def test_break_advice_does_not_hide_that_answers_were_brought_back(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    older = (study.path / "study.sqlite").read_bytes()
    answer_truly(study, truth, 50, retrain=True)
    exhaust(study, truth)
    study.close()
    (study.path / "study.sqlite").write_bytes(older)

    user.open(study)
    user.until(lambda: "good moment for a break" in user.banner)
    user.remedy("Dismiss")
    assert f"brought back: {study.answers}" in user.banner
    user.remedy("Dismiss")
    assert user.banner == ""


@pytest.mark.parametrize(("shortest", "sitting"), [(0, "2"), (60, "1")])
def test_a_break_hides_the_image_and_counts_if_long_enough(advised, truth, monkeypatch, shortest, sitting):
    monkeypatch.setattr("bal_desktop.core.sittings.SHORTEST_BREAK_SECONDS", shortest)
    study = advised.space.study
    answered = study.answers
    advised.remedy("Take a break")
    advised.press("1")
    assert not advised.page.isVisible()
    assert study.answers == answered

    advised.press(Qt.Key_Return)
    advised.answer(truth, 1)
    assert answers_of(study)[-1]["sitting"] == sitting
    assert advised.banner == ""


def test_dismissed_advice_stays_away(advised, truth):
    advised.remedy("Dismiss")
    advised.answer(dict.fromkeys(truth, "bcc"), 8)
    assert advised.banner == ""
    assert not advised.space.study.break_advised


def test_the_expert_page_shades_a_tired_stretch_and_discards_it(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 70, retrain=True)
    # Every answer is wrong from here on. A few slips could pass for honest mistakes, depending on their images.
    for count in range(40):
        question = study.next_question()
        study.answer(question, wrong_class(truth[question.path.name], 1 + count % 3), seconds=2)

    user.open(study)
    study = user.space.study
    panel = user.visit("Expert").sittings
    user.until(lambda: panel.timeline.stretches)
    (stretch,) = panel.timeline.stretches
    start, end = stretch.getRegion()
    assert 60 < start < 80
    assert end > 95

    panel.discard.click()
    assert not study.review.is_discarded(sitting=1)
    user.confirm()
    assert panel.discard.text() == "Restore this sitting"
    assert "The answers of sitting 1 no longer count" in user.banner
    assert {row["source"] for row in labels_of(study).values()} == {"reference"}
    user.until(lambda: "(discarded)" in panel.sitting.currentText())
    assert panel.timeline.stretches == []
    user.until(lambda: study.rounds()[-1].trained_on == REFERENCES)

    panel.discard.click()
    user.until(lambda: study.rounds()[-1].trained_on > 60)


def test_one_batch_is_discarded_and_stays_chosen(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 45)
    user.open(study)
    panel = user.visit("Expert").sittings
    user.until(panel.discard.isVisible)
    panel.batch.setCurrentText("Batch 2")
    panel.discard.click()
    user.confirm()
    user.until(lambda: panel.batch.currentText() == "Batch 2 (discarded)")
    assert panel.discard.text() == "Restore this batch"
    assert {row["batch"] for row in answers_of(user.space.study) if row["discarded"] == "true"} == {"2"}


def test_an_image_that_comes_back_is_turned(user, create, truth, cache):
    user.open(create(cache=cache))
    while not user.seen().turn:
        user.answer(truth, 1)
    question = user.page.question
    flipped_axes = {1: 1, 2: 0, 3: (0, 1)}
    expected = np.flip(load(question.path), flipped_axes[question.turn])
    shown = user.page.viewer.picture.levels[0].convertToFormat(QImage.Format_RGB888)
    np.testing.assert_array_equal(np.array(shown.constBits()).reshape(expected.shape), expected)


def test_a_dispute_is_decided_on_the_review_page(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    user.open(study)
    page = user.visit("Review")
    user.until(lambda: page.viewer.shown_at)
    assert page.answers.text().startswith("Expert answered: ")

    user.press("3")
    user.until(lambda: [item.caption for item in page.strip.items] == ["BCC"])
    row = labels_of(user.space.study)[image]
    assert row["label"] == "bcc"
    assert row["status"] == "settled"


def test_a_second_reader_signs_in_for_the_disputes(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    user.open(study)
    user.space.reader.button.click()
    dialog = user.space.findChild(SignIn)
    dialog.name.setCurrentText("Second reader")
    dialog.only_disputed.click()
    dialog.accept()
    review = user.visit("Review")
    user.until(lambda: review.viewer.message)
    assert review.disputes == []

    user.visit("Label")
    assert user.seen().path.name == image
    user.answer(truth, 1)
    user.until(lambda: "No disputed image is left" in user.page.viewer.message)
    assert answers_of(user.space.study)[-1]["expert"] == "Second reader"


def test_controls_are_added_and_retired_without_being_shown(user, create, reference, cache, dialogs):
    dialogs.append(reference)
    user.open(create(cache=cache))
    page = user.visit("Controls")
    page.add.click()
    dialog = user.window.findChild(ImportDialog)
    user.until(lambda: dialog.form)
    dialog.form.lists["They are"].setCurrentText("Confirmed diagnoses, for controls")
    user.until(dialog.ok.isEnabled)
    dialog.ok.click()
    user.until(lambda: len(page.grid.images) == REFERENCES)

    page.retire.click()
    standings = ["Retired"] + ["In use"] * (REFERENCES - 1)
    user.until(lambda: [tile.lines[1] for tile in tiles_of(page)] == standings)
    assert [tile.source for tile in tiles_of(page)] == [None] * REFERENCES
    assert page.viewer.picture.levels == ()
    assert page.details.text() == ""


def test_a_reference_that_was_missed_twice_is_corrected_on_purpose(user, create, truth, reference, cache, tmp_path):
    (wrong, _), *rows = [tuple(row.values()) for row in read_rows(reference)][::4]
    study = create(reference=write_table(tmp_path / "r.csv", [(wrong, "bkl"), *rows]), cache=cache)
    answer_truly(study, truth, 101)
    user.open(study)
    page = user.visit("Controls")
    user.until(lambda: page.viewer.shown_at)
    first = page.tile_of(0)
    assert first.lines == [wrong, "Missed twice"]
    assert first.source.path.name == wrong
    assert not page.retire.isVisible()

    page.correct.click()
    dialog = page.findChild(CorrectionDialog)
    dialog.diagnosis.setCurrentIndex(dialog.diagnosis.findData(truth[wrong]))
    assert not dialog.ok.isEnabled()
    dialog.reason.setText("Amended report")
    dialog.ok.click()
    user.until(lambda: [wrong, "Diagnosis corrected"] in [tile.lines for tile in tiles_of(page)])
    assert "Amended report" in page.details.text()
    assert labels_of(user.space.study)[wrong]["label"] == truth[wrong]
