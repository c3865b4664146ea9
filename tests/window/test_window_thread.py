"""Nothing slow runs on the window's thread."""

import shutil
import sys
from contextlib import contextmanager

import pytest
from helpers import answer_truly

from bal_desktop.expert.annotator import fit_expert
from bal_desktop.images import list_files, signature
from bal_desktop.reports.cases import disputed_cases, reference_cases
from bal_desktop.reports.expert import report_on
from bal_desktop.reports.summary import summarise

SLOW_FUNCTIONS = [fit_expert, list_files, signature, summarise, disputed_cases, reference_cases, report_on]


@contextmanager
def slow_calls_on_this_thread():
    """Collect the names of the slow functions that this thread calls, however they were imported."""
    slow = {function.__code__ for function in SLOW_FUNCTIONS}
    called = set()

    def watch(frame, event, argument):
        if event == "call" and frame.f_code in slow:
            called.add(frame.f_code.co_name)

    sys.setprofile(watch)
    try:
        yield called
    finally:
        sys.setprofile(None)


@pytest.fixture
def answered(create, truth, reference, cache):
    study = create(reference=reference, cache=cache)
    answer_truly(study, truth, 40)
    return study


def test_a_script_does_that_work_on_its_own_thread(answered):
    with slow_calls_on_this_thread() as called:
        answered.review.discard(batch=1)
        answered.next_question()
        answered.edit.add_images()
    assert called == {"fit_expert", "list_files", "signature"}


def test_not_after_a_discard(user, answered, truth):
    user.open(answered)
    user.settle()
    with slow_calls_on_this_thread() as called:
        with user.qtbot.waitSignal(user.space.model.assessed, timeout=90_000):
            user.space.study.review.discard(batch=1)
        user.answer(truth, 2)
    assert called == set()


def test_not_when_a_file_goes_missing_nor_at_the_end(user, create, own_images, truth, cache):
    first = user.open(create(own_images, cache=cache))
    user.settle()
    user.space.study.batch_of(first)[5].path.unlink()
    with slow_calls_on_this_thread() as called:
        user.answer(truth, 11)
        user.until(lambda: "Nothing is left to ask" in user.page.viewer.message)
    assert called == set()


def test_not_when_a_folder_is_added(user, create, images, own_images, truth, cache, dialogs, tmp_path):
    more = tmp_path / "more"
    more.mkdir()
    shutil.copy(images / list(truth)[-1], more)
    user.open(create(own_images, cache=cache))
    dialogs.append(more)
    with slow_calls_on_this_thread() as called:
        user.choose("Add a folder of images…")
        user.until(lambda: len(user.space.study.files()) == 13)
    assert called == set()


def test_not_while_the_pages_fill_in(user, answered):
    user.open(answered)
    with slow_calls_on_this_thread() as called:
        progress = user.visit("Progress")
        user.until(lambda: progress.answers.text() == "40")
        expert = user.visit("Expert")
        user.until(lambda: expert.sittings.sitting.currentText().endswith("40 answers"))
        review = user.visit("Review")
        user.until(lambda: "Nothing is disputed" in review.viewer.message)
        controls = user.visit("Controls")
        user.until(lambda: len(controls.grid.images) == 24)
    assert called == set()
