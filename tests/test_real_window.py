"""The installed program on an X server, with real key presses."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from helpers import PROGRAM, answers_of

from bal_desktop import Study

pytestmark = pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")


@pytest.fixture
def display(monkeypatch):
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield
        server.terminate()


@pytest.fixture
def running(display, create, cache):
    study = create(cache=cache)
    study.close()
    with subprocess.Popen([*PROGRAM, study.path], env=os.environ | {"QT_QPA_PLATFORM": "xcb"}) as program:
        xdotool("search", "--sync", "--onlyvisible", "--name", study.path.name, "windowfocus", "--sync")
        # Keys count only once the first image is on screen.
        until(lambda: xdotool("key", "x") or time.sleep(0.5) or answers(study))
        yield program, study
        program.kill()


def xdotool(*arguments):
    subprocess.run(["xdotool", *arguments], check=True, timeout=60)


def answers(study):
    with Study.open(study.path, read_only=True, rescan=False) as reader:
        return [row["answer"] for row in answers_of(reader)]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_round(study):
    with Study.open(study.path, read_only=True, rescan=False) as reader:
        return bool(reader.rounds())


def test_a_held_key_gives_one_answer_and_a_kill_loses_none(running):
    program, study = running
    until(lambda: has_round(study))
    xdotool("keydown", "2", "sleep", "2", "keyup", "2", "sleep", "0.3", "key", "3")
    until(lambda: "bcc" in answers(study))
    program.kill()
    program.wait()
    with Study.open(study.path) as reopened:
        assert [row["answer"] for row in answers_of(reopened) if row["answer"] != "unusable"] == ["nv", "bcc"]


def test_quitting_while_the_model_starts_ends_cleanly(running):
    program, _ = running
    xdotool("key", "ctrl+q")
    assert program.wait(60) == 0


def test_the_splash_shows_until_its_input_closes(display):
    command = [sys.executable, "-I", "-m", "bal_desktop.gui.splash"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {"QT_QPA_PLATFORM": "xcb"}) as splash:
        xdotool("search", "--sync", "--onlyvisible", "--pid", str(splash.pid))
    assert splash.returncode == 0
