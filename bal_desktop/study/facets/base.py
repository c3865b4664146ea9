"""What every facet of a study builds on."""

from pathlib import Path
from typing import TYPE_CHECKING

from bal_desktop.core.fields import Field
from bal_desktop.core.settings import Settings
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.study.learning import LazyTrainer
from bal_desktop.study.loop import Loop

if TYPE_CHECKING:
    from bal_desktop.training.trainer import Trainer


class StudyBase:
    """Holds an open study's state, its loop and its trainer."""

    def __init__(self, state: State, trainer: LazyTrainer, *, is_frozen: bool) -> None:
        self._state = state
        self._trainer = trainer
        self._is_frozen = is_frozen
        self.loop = Loop(state, trainer)
        """Scans, assesses and, once it is started, retrains."""
        self._queue = self.loop.queue

    @property
    def path(self) -> Path:
        """The study's folder."""
        return self._state.folder

    @property
    def settings(self) -> Settings:
        """How the study is set up. `change` and `edit` alter that."""
        return self._state.settings

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes."""
        return self.settings.classes

    @property
    def fields(self) -> list[Field]:
        """What is recorded with an answer besides its class."""
        return self.settings.recorded_fields

    @property
    def expert(self) -> str:
        """The name of the present reader."""
        return self._state.log.expert or self.settings.expert

    @property
    def experts(self) -> list[str]:
        """Everybody who has signed in, in the order that they first did."""
        return list(self._state.log.experts)

    @property
    def trainer(self) -> "Trainer":
        """What fits the model. Asking for it loads torch."""
        return self._trainer.get()

    def snapshot(self) -> Snapshot:
        """Return the study's arrays as they are now. They are not blinded, so they are for simulations, not pages."""
        return self._state.snapshot()
