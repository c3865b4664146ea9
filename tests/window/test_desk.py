"""The clinician's desk: the whole case, fields, the viewer, My answers, and the end of a sitting."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import answer_truly, answers_of, labels_of, make_dispute, read_rows, write_table, wrong_class
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QDialog

from bal_desktop import Field, Study
from bal_desktop.gui.app.sign_in import SignIn
from bal_desktop.gui.importing.dialog import ImportDialog
from bal_desktop.gui.input_time import InputClock


@pytest.fixture
def cases_table(truth, tmp_path):
    """A table that pairs images of one class as a clinical and a dermoscopic view."""
    rows = []
    for label in sorted(set(truth.values())):
        names = [name for name in truth if truth[name] == label]
        for index, name in enumerate(names[: len(names) // 2 * 2]):
            rows.append((name, f"IL_{label}{index // 2:05}", ["clinical", "dermoscopic"][index % 2], 60, "male"))
    return write_table(tmp_path / "cases.csv", rows, ["image", "lesion_id", "image_type", "age", "sex"])


def open_quietly(user, study):
    """Open a study without the model, which these tests do not look at."""
    question = user.open(study)
    user.space.toggle_pause()
    return question


def type_in_dialog(user, typed):
    dialog = next(dialog for dialog in user.window.findChildren(QDialog) if dialog.isVisible())
    user.qtbot.keyClicks(dialog.focusWidget(), typed)
    user.qtbot.keyClick(dialog.focusWidget(), Qt.Key_Return)
    user.activate()


def pixels_of(widget):
    shot = widget.grab().toImage().convertToFormat(QImage.Format_RGBA8888)
    return np.array(shot.constBits()).reshape(shot.height(), shot.width(), 4)[..., :3]


def captions(page):
    return [page.grid.model().tile(row).lines[0] for row in range(len(page.grid.images))]


def test_a_clinician_labels_corrects_the_next_day_finds_the_flags_and_exports(
    user, images, truth, cases_table, dialogs, tmp_path, monkeypatch
):
    class Yesterday(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(days=1)

    with monkeypatch.context() as first_day:
        for module in ("store.events", "core.sittings"):
            first_day.setattr(f"bal_desktop.{module}.datetime", Yesterday)
        user.window.show_new_study(images)
        form = user.window.new_study
        form.folder.setText(str(tmp_path / "study"))
        form.preset.setCurrentText("The seven ISIC classes")
        for name in ("confidence", "management"):
            form.fields.boxes[name].click()
        dialogs.append(cases_table)
        form.tables.add.click()
        importing = user.window.findChild(ImportDialog)
        user.until(importing.ok.isEnabled)
        importing.ok.click()
        user.activate()
        form.start.click()
        user.seen()
        user.space.toggle_pause()
        user.settle()

        asked = []
        for count in range(30):
            asked.append(user.seen())
            if count in (3, 11):
                user.press("f")
            user.press("asd"[count % 3])
            user.click(user.page.panel.fields.editors["management"].buttons["monitor"])
            user.answer(truth, 1)
        study_folder = user.space.study.path
        user.choose("Close")

    user.window.open_study(study_folder)
    user.seen()
    user.space.toggle_pause()
    user.until(lambda: user.space.bar.buttons["My answers"].count == 2)
    page = user.visit("My answers")
    user.until(lambda: len(page.grid.images) == 30)
    page.filters.day.setCurrentText("Yesterday")
    page.filters.flagged.click()
    assert len(page.grid.images) == 2
    user.click(page.grid.viewport(), page.grid.tile_rect(1).center())
    user.until(lambda: page.opened.viewer.shown_at)
    corrected = asked[3].path.name
    assert corrected in [view.path.name for view in page.opened.case.views]
    new_class = wrong_class(truth[corrected], 1)
    user.press("l")
    user.press(page.opened.panel.buttons.by_answer[new_class].key)
    user.press(Qt.Key_Escape)

    dialogs += [tmp_path / "follow-up.csv", tmp_path / "labels.csv"]
    user.click(page.export)
    user.until(lambda: "follow-up.csv" in user.banner)
    user.choose("Labels…")
    user.until(lambda: "labels.csv" in user.banner)
    first, second = read_rows(tmp_path / "follow-up.csv")
    assert (first["answer"], first["confidence"], first["management"]) == (new_class, "low", "excise")
    assert (second["image"], second["confidence"], second["management"]) == (asked[11].path.name, "high", "monitor")
    labels = {row["image"]: (row["label"], row["status"]) for row in read_rows(tmp_path / "labels.csv")}
    assert {labels[view.path.name] for view in user.space.study.presentation(asked[3]).views} == {
        (new_class, "settled")
    }


def test_every_kind_of_field_is_set_by_keys_and_comes_back_with_an_undo(user, create, own_images, cache):
    own = [Field("Quality", options=["good", "poor"]), Field("Size", "text")]
    open_quietly(user, create(own_images, fields=["confidence", "second-choice", "seven-point", *own], cache=cache))
    editors = user.page.panel.fields.editors
    user.press("a")
    user.press("d")
    for opening, keys in (("z", ["2"]), ("p", ["1", "3", "1", Qt.Key_Return])):
        user.press(opening)
        for key in keys:
            user.qtbot.keyClick(QApplication.activePopupWidget(), key)
    user.press(editors["Quality"].buttons["poor"].key)
    user.press("v")
    user.qtbot.keyClicks(user.window.focusWidget(), "12 mm")
    user.press(Qt.Key_Return)
    assert user.space.study.answers == 0
    user.press("1")

    given = {
        "confidence": "high",
        "second-choice": "nv",
        "seven-point": ["atypical vessels"],
        "Quality": "poor",
        "Size": "12 mm",
    }
    assert user.space.study.my_answers.cases()[0].fields == given
    user.seen()
    assert user.page.panel.fields.values == {}
    user.press(Qt.Key_Backspace)
    assert user.page.panel.fields.values == given


def test_a_text_that_is_still_being_typed_stays_with_its_case(user, create, own_images, cache):
    skipped = open_quietly(user, create(own_images, batch_size=2, fields=[Field("Size", "text")], cache=cache))
    user.press("g")
    user.qtbot.keyClicks(user.window.focusWidget(), "6 mm")
    user.click(user.page.skip_button)
    user.seen()
    assert user.page.panel.fields.values == {}
    user.press("1")
    assert user.seen() == skipped
    assert user.page.panel.fields.values == {"Size": "6 mm"}


def test_other_diagnosis_asks_which_and_a_class_takes_its_own(user, create, own_images, cache):
    open_quietly(user, create(own_images, cache=cache))
    for typed in ("porom", "spitz naev", "", "tick bite"):
        user.seen()
        user.press("o")
        type_in_dialog(user, typed)
    assert [(row["answer"], row["other-diagnosis"]) for row in answers_of(user.space.study)] == [
        ("other", "Poroma"),
        ("nv", "Nevus, Spitz"),
        ("other", ""),
        ("other", "tick bite"),
    ]


def test_the_views_take_turns_or_stand_side_by_side_and_the_answers_clock_goes_on(user, create, cases_table, cache):
    open_quietly(user, create(groups=cases_table, cache=cache))
    while len(user.page.case.views) < 2:
        user.press("1")
        user.seen()
    case = user.page.case
    dermoscopic, clinical = case.views
    kinds = {row["image"]: row["image_type"] for row in read_rows(cases_table)}
    assert kinds[dermoscopic.path.name] == "dermoscopic"
    assert user.page.side.facts.text() == "Age: 60\nSex: male"

    first_picture, shown_at = case.viewer.picture, case.viewer.shown_at
    user.press(Qt.Key_Down)
    user.until(lambda: case.viewer.picture is not first_picture)
    assert (case.large_views, case.viewer.shown_at) == ([clinical], shown_at)
    user.choose("Views side by side")
    user.until(lambda: case.beside.picture.levels and case.viewer.picture is first_picture)

    user.choose("Image on a second monitor")
    alone = user.space.viewing.monitor.viewer
    assert alone.picture is first_picture
    user.choose("Take a break")
    assert alone.picture.levels == ()


def test_an_adjusted_image_is_marked_and_the_next_is_as_its_file(user, create, tmp_path):
    original = np.random.default_rng(0).integers(30, 200, (101, 151, 3), dtype=np.uint8)
    (tmp_path / "two").mkdir()
    for name in ("a.png", "b.png"):
        Image.fromarray(original).save(tmp_path / "two" / name)
        original = original[::-1]
    question = open_quietly(user, create(tmp_path / "two"))
    for command in ("Rotate", "Brighter", "Brighter", "Original pixels"):
        user.choose(command)

    viewer = user.page.viewer
    inner = pixels_of(viewer)[40:-40, 4:-4]
    top, left = np.argwhere((inner != inner[0, 0]).any(axis=2))[0]
    expected = np.rot90(np.asarray(Image.open(question.path)), -1) * 1.2
    np.testing.assert_allclose(inner[top : top + 151, left : left + 101], expected, atol=0.6)
    assert viewer.adjustment.description == "Brightness +20%  ·  Rotated 90°"
    user.press("1")
    user.seen()
    assert viewer.adjustment.description == ""


def test_a_skipped_case_comes_back_and_no_field_is_lost_on_the_way(user, create, own_images, truth, cache):
    skipped = open_quietly(user, create(own_images, batch_size=4, fields=["management"], cache=cache))
    user.press("l")
    user.press(Qt.Key_Right)
    for key in "123":
        user.seen()
        user.press(key)
    assert user.seen() == skipped
    assert [item.caption for item in user.page.strip.items] == ["", "Mel.", "Nevus", "BCC"]
    assert user.page.panel.fields.values == {"management": "excise"}

    user.click(user.page.strip, user.page.strip.item_rect(1).center().toPoint())
    user.seen()
    user.press("k")
    user.press(Qt.Key_Escape)
    (changed,) = [case for case in user.space.study.my_answers.cases() if case.fields]
    assert (changed.answer, changed.fields) == ("mel", {"management": "monitor"})


@pytest.mark.parametrize("size", [(1366, 700), (910, 480), (1280, 660)])
def test_the_lesion_gets_three_fifths_of_the_width(user, create, cases_table, cache, size):
    classes = [f"Diagnosis {number}" for number in range(20)]
    open_quietly(user, create(classes=classes, groups=cases_table, fields=["management"], cache=cache))
    user.window.resize(*size)
    user.until(lambda: user.page.width() == size[0])
    user.qtbot.wait(20)
    assert user.window.size().toTuple() == size
    assert user.page.case.width() >= 0.6 * size[0]


def test_my_answers_is_searched_and_its_notes_and_flags_are_edited(user, create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    control = next(question for question in answer_truly(study, truth, 20) if question.role == "control")
    study.note(control, "Ask <b>Ödön")
    study.flag(control)
    open_quietly(user, study)
    page = user.visit("My answers")
    user.until(lambda: len(page.grid.images) == 20)
    page.filters.search.setText("ödön")
    assert len(captions(page)) == 1

    user.press(Qt.Key_Return)
    user.until(lambda: page.opened.viewer.shown_at)
    user.press("n")
    user.qtbot.keyClicks(user.window.focusWidget(), " today")
    user.press(Qt.Key_Return)
    user.press("f")
    user.press("x")
    user.press(Qt.Key_Backspace)
    user.press(Qt.Key_Escape)
    case = user.space.study.my_answers.on(control)
    assert (case.answer, case.note, case.flagged) == (truth[control.path.name], "Ask <b>Ödön today", False)
    assert user.space.bar.buttons["My answers"].count == 0

    user.space.study.begin_sitting("Second")
    assert len(page.grid.images) == 0
    assert "0 answered" in user.page.line.text()


def test_a_decision_takes_a_note_and_is_undone(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    open_quietly(user, study)
    page = user.visit("Review")
    user.until(lambda: page.viewer.shown_at)
    user.press("n")
    user.qtbot.keyClicks(user.window.focusWidget(), "biopsy")
    user.press(Qt.Key_Return)
    user.press("3")
    user.until(lambda: "No dispute waits" in page.viewer.message)
    user.press(Qt.Key_Backspace)
    user.until(lambda: page.viewer.shown_at)
    assert page.panel.note.text() == "biopsy"
    assert labels_of(user.space.study)[image]["status"] == "disputed"


def test_a_sitting_ends_at_its_target_and_its_misses_can_be_studied(user, create, truth, reference, cache):
    open_quietly(user, create(reference=reference, cache=cache))
    user.choose("Set a target…")
    type_in_dialog(user, "20")
    assert "20 cases left" in user.page.line.text()
    missed = []
    for _ in range(20):
        question = user.seen()
        missed += [question.path] if question.role == "control" else []
        user.answer({question.path.name: wrong_class(truth[question.path.name], 1)}, 1)

    sitting = user.space.sitting
    assert sitting.closing.totals.text().startswith("You answered 20 cases")
    for key in ("1", Qt.Key_Space, Qt.Key_Return):
        user.press(key)
    assert sitting.closing.isVisible()
    assert user.space.study.answers == 20

    user.click(sitting.closing.misses)
    shown = [sitting.misses.case.views[0].path]
    while sitting.misses.next.isEnabled():
        user.press(Qt.Key_Right)
        shown.append(sitting.misses.case.views[0].path)
    assert shown == missed[::-1]
    user.press(Qt.Key_Escape)
    user.press(Qt.Key_Escape)
    user.seen()
    assert user.page.isVisible()


def test_a_break_survives_closing_the_window(user, create, own_images, cache):
    study = create(own_images, cache=cache)
    open_quietly(user, study)
    user.choose("Take a break")
    user.choose("Close")
    user.window.open_study(study.path)
    user.until(lambda: user.space)
    assert user.space.sitting.rest.isVisible()
    assert not user.page.isVisible()


def test_fields_are_added_on_the_settings_page(user, create, own_images, cache):
    study = create(own_images, cache=cache)
    open_quietly(user, study)
    form = user.visit("Settings").fields
    form.built_in.boxes["management"].click()
    form.name.setText("Quality")
    form.options.setText("good, poor,")
    form.add.click()
    user.until(lambda: "The change is saved" in user.banner)
    assert list(user.page.panel.fields.editors) == ["management", "Quality"]
    with Study.open(study.path, read_only=True) as saved:
        assert saved.fields[1] == Field("Quality", "choice", ("good", "poor"))


def test_a_plain_notice_goes_after_a_few_answers_and_a_problem_stays(user, create, own_images, truth, cache):
    open_quietly(user, create(own_images, cache=cache))
    user.settle()
    for show, remaining in ((user.window.banner.show_notice, ""), (user.window.banner.show_problem, "News")):
        show("News")
        user.answer(truth, 2)
        assert user.banner == "News"
        user.answer(truth, 1)
        assert user.banner == remaining


def test_an_export_that_shows_the_controls_asks_first_on_the_clinicians_side(
    user, create, reference, cache, dialogs, tmp_path
):
    open_quietly(user, create(reference=reference, cache=cache))
    dialogs += [tmp_path / "first.csv", tmp_path / "second.csv"]
    user.choose("Labels…")
    assert len(dialogs) == 2
    user.confirm()
    user.until(lambda: "first.csv" in user.banner)
    user.visit("Settings")
    user.choose("Labels…")
    user.until(lambda: "second.csv" in user.banner)


def test_a_key_that_waited_in_the_queue_is_dated_to_when_it_was_pressed(monkeypatch):
    def came_before_the_paint(*, stamp, handled):
        monkeypatch.setattr("bal_desktop.gui.input_time.time", SimpleNamespace(monotonic=lambda: handled))
        with clock.handling(SimpleNamespace(spontaneous=lambda: True, timestamp=lambda: 1000 * stamp)):
            return clock.came_before(painted)

    clock, painted = InputClock(), 505
    assert came_before_the_paint(stamp=1, handled=501)
    assert came_before_the_paint(stamp=4, handled=506)
    assert not came_before_the_paint(stamp=6, handled=507)
    painted = 9000  # The computer has slept, and only one of the clocks went on.
    assert not came_before_the_paint(stamp=8, handled=9001)
    assert not clock.came_before(painted + 100)


def test_review_hides_decisions_from_a_further_reader_and_logs_what_it_shows(user, create, truth, cache):
    study = create(cache=cache)
    image, _ = make_dispute(study, truth)
    study.review.decide(study.review.disputed()[0], "bcc")
    study.begin_sitting("Second", overlap=1)
    assert study.review.decided() == []
    open_quietly(user, study)

    user.space.reader.button.click()
    dialog = user.window.findChild(SignIn)
    assert [option.isChecked() for option in (dialog.pool, dialog.overlap)] == [False, True]
    dialog.pool.click()
    dialog.accept()
    page = user.visit("Review")
    user.until(lambda: page.strip.items)
    study = user.space.study
    study.ask_next([study.snapshot().pool.paths.index(image)])
    study.answer(study.next_question(), "bcc")
    assert answers_of(study)[-1]["blind"] == "false"
