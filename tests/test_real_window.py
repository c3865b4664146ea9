"""The installed program on an X server, with real key presses."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from helpers import PROGRAM, answers_of

from bal_desktop import Study

pytestmark = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")

PATIENCE_SECONDS = 60
# Codes of the X server.
PLACE_OF_C = "54"
PLACE_OF_Q = "24"


@pytest.fixture
def display(monkeypatch):
    # Without -noreset the server restarts whenever xdotool leaves it alone, and may then refuse the program.
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


@pytest.fixture
def study(create, cache):
    study = create(cache=cache)
    study.close()
    return study


@pytest.fixture
def program(display, study):
    """The program with the study open. It has taken at least one "unusable", so its keys are known to work."""
    with subprocess.Popen([*PROGRAM, study.path], env=on_x_server()) as program:
        try:
            xdotool("search", "--sync", "--onlyvisible", "--name", study.path.name, "windowfocus", "--sync")
            until(lambda: takes_a_key(study))
            yield program
        finally:
            program.kill()


def on_x_server():
    return os.environ | {"QT_QPA_PLATFORM": "xcb"}


def xdotool(*arguments):
    subprocess.run(["xdotool", *arguments], check=True, timeout=PATIENCE_SECONDS)


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def takes_a_key(study, key="x"):
    # Esc ends a new user's tour. Keys count only once the first image is on screen.
    xdotool("key", "Escape", key, "sleep", "0.5")
    return bool(answers(study))


def answers(study):
    with Study.open(study.path, read_only=True, rescan=False) as reader:
        return [row["answer"] for row in answers_of(reader)]


def has_round(study):
    with Study.open(study.path, read_only=True, rescan=False) as reader:
        return bool(reader.rounds())


def test_a_held_key_gives_one_answer_and_a_kill_loses_none(program, study):
    until(lambda: has_round(study))
    xdotool("keydown", "2", "sleep", "2", "keyup", "2", "sleep", "0.3", "key", "3")
    until(lambda: "bcc" in answers(study))
    program.kill()
    program.wait()
    with Study.open(study.path) as reopened:
        given = [row["answer"] for row in answers_of(reopened)]
    assert [answer for answer in given if answer != "unusable"] == ["nv", "bcc"]


def test_keys_that_were_pressed_during_a_stall_reach_only_the_case_that_was_on_screen(program, study):
    program.send_signal(signal.SIGSTOP)
    xdotool("key", "1", "f", "2", "f", "sleep", "0.1", "key", "f", "3", "sleep", "0.5")
    program.send_signal(signal.SIGCONT)
    until(lambda: "mel" in answers(study))
    until(lambda: takes_a_key(study, "4") and "bkl" in answers(study))
    with Study.open(study.path, read_only=True, rescan=False) as reader:
        assert reader.my_answers.flag_count == 0
    assert set(answers(study)) == {"unusable", "mel", "bkl"}


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="needs setxkbmap")
def test_letters_and_shortcuts_work_on_russian_and_greek_layouts(program, study):
    for layout in ("ru", "gr"):
        subprocess.run(["setxkbmap", layout], check=True)
        before = answers(study).count("unsure")
        until(lambda before=before: takes_a_key(study, PLACE_OF_C) and answers(study).count("unsure") > before)
    xdotool("key", f"ctrl+{PLACE_OF_Q}")
    assert program.wait(PATIENCE_SECONDS) == 0


def test_quitting_while_the_model_starts_ends_cleanly(program):
    xdotool("key", "ctrl+q")
    assert program.wait(PATIENCE_SECONDS) == 0


def test_the_splash_shows_until_its_input_closes(display):
    command = [sys.executable, "-I", "-m", "bal_desktop.gui.splash"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=on_x_server()) as splash:
        xdotool("search", "--sync", "--onlyvisible", "--pid", str(splash.pid))
    assert splash.returncode == 0
