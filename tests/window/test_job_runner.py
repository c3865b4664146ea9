"""The window's job runner: cancelling, which result wins, errors, and what runs on which thread."""

import threading
from functools import partial

import pytest
from PySide6.QtCore import QObject, QThread

from bal_desktop.gui.workers import JobRunner, TrainingWorker
from bal_desktop.progress import Stage
from bal_desktop.study import Job

PATIENCE_SECONDS = 90


class Gate:
    """Work that begins, and then waits until the test lets it return its result."""

    def __init__(self, result=None):
        self.result = result
        self.entered = threading.Event()
        self.opened = threading.Event()

    def __call__(self, progress):
        self.entered.set()
        assert self.opened.wait(PATIENCE_SECONDS)
        return self.result


@pytest.fixture
def make_runner(qapp):
    parent = QObject()
    yield partial(JobRunner, parent)
    for runner in parent.findChildren(JobRunner):
        runner.close()


@pytest.fixture
def runner(make_runner):
    return make_runner()


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * PATIENCE_SECONDS)


def fail_with(error):
    def fail(*_):
        raise error

    return fail


def test_a_cancelled_job_stops_at_its_next_report_and_is_not_heard_of_again(make_runner, until):
    runner = make_runner(threads=1)
    gate = Gate()
    heard = []

    def work(progress):
        gate(progress)
        progress(Stage.COPYING, 1, 2)
        heard.append("went on after its report")

    runner.submit(Job("copy", work, heard.append, heard.append, progress=lambda *report: heard.append(report)))
    until(gate.entered.is_set)
    runner.cancel("copy")
    assert not runner.is_busy("copy")
    gate.opened.set()
    runner.submit(Job("next", lambda _: "the next job", heard.append, heard.append))
    until(lambda: heard)
    assert heard == ["the next job"]


def test_the_newest_result_wins_even_if_an_older_job_ends_later(runner, until, qapp):
    older = Gate("older")
    heard = []
    released = []
    runner.submit(Job("key", older, heard.append, heard.append, release=released.append))
    until(older.entered.is_set)
    runner.submit(Job("key", lambda _: "newer", heard.append, heard.append))
    until(lambda: heard)
    older.opened.set()
    runner.close()
    qapp.processEvents()
    assert heard == ["newer"]
    assert released == ["older"]


def test_a_result_that_is_cancelled_on_its_way_is_released_at_once(make_runner, qapp):
    runner = make_runner(threads=1)
    heard = []
    released = []
    runner.submit(Job("open", lambda _: "a lock", heard.append, heard.append, release=released.append))
    # The next job's start shows that the first has ended, and no event has been handled since.
    later = Gate()
    runner.submit(Job("later", later, lambda _: None, heard.append))
    assert later.entered.wait(PATIENCE_SECONDS)
    later.opened.set()
    runner.cancel("open")
    assert released == ["a lock"]
    qapp.processEvents()
    assert heard == []


def test_an_error_in_the_work_arrives(runner, until):
    error = OSError("no disk")
    results = []
    failures = []
    runner.submit(Job("key", fail_with(error), results.append, failures.append))
    until(lambda: failures)
    assert failures == [error]
    assert results == []
    assert not runner.is_busy("key")


def test_an_error_in_taking_the_result_arrives(runner, until):
    error = ValueError("cannot be drawn")
    failures = []
    runner.submit(Job("key", lambda _: "result", fail_with(error), failures.append))
    until(lambda: failures)
    assert failures == [error]


def test_requests_to_call_soon_count_as_one_and_an_error_in_one_stops_no_other(runner, until):
    error = OSError("no disk")
    failures = []
    calls = []
    count = partial(calls.append, "called")
    runner.callback_failed.connect(lambda failure: failures.append(failure))
    for callback in (fail_with(error), count, count):
        runner.call_soon(callback)
    until(lambda: calls)
    assert calls == ["called"]
    assert failures == [error]


def test_the_work_runs_on_another_thread_and_every_callback_on_the_windows(runner, until):
    threads = {}

    def note(name, *_):
        threads[name] = threading.get_ident()

    def work(progress):
        note("work")
        progress(Stage.COPYING, 1, 2)

    runner.submit(Job("good", work, partial(note, "done"), pytest.fail, progress=partial(note, "progress")))
    runner.submit(Job("bad", fail_with(OSError()), pytest.fail, partial(note, "failed")))
    until(lambda: len(threads) == 4)
    here = threading.get_ident()
    assert threads.pop("work") != here
    assert threads == {"progress": here, "done": here, "failed": here}


def test_the_models_jobs_run_in_one_qthread_in_turn_and_hold_up_no_other_job(runner, until):
    first = Gate()
    threads = []
    ended = []

    def first_work(progress):
        threads.append(QThread.currentThread())
        first(progress)
        return "first"

    def second_work(progress):
        threads.append(QThread.currentThread())
        return "second"

    runner.submit(Job(1, first_work, ended.append, ended.append, uses_model=True))
    runner.submit(Job(2, second_work, ended.append, ended.append, uses_model=True))
    until(first.entered.is_set)
    runner.submit(Job(3, lambda _: "other", ended.append, ended.append))
    until(lambda: ended)
    assert ended == ["other"]
    first.opened.set()
    until(lambda: len(ended) == 3)
    assert ended == ["other", "first", "second"]
    assert isinstance(threads[0], TrainingWorker)
    assert threads[1] is threads[0]
