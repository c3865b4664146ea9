"""The loop: the one door that the window, the commands and the simulator all use."""

from bal_desktop.scheduling.queue import Question
from bal_desktop.study.study import Study

__all__ = ["Question", "Study"]
