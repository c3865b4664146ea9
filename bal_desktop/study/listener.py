"""What the loop tells whoever runs it."""

from bal_desktop.errors import ImagesMissingError
from bal_desktop.progress import Stage


class Listener:
    """Hears from the loop, always on the study's thread. This one ignores all news, and raises any failure."""

    def progressed(self, stage: Stage, done: int, total: int) -> None:
        """Note how far a scan or the model has come."""

    def pool_changed(self) -> None:
        """Note that a scan has found, or lost, some files."""

    def scan_ended(self) -> None:
        """Note that a scan is over, whether or not it worked."""

    def images_missing(self, error: ImagesMissingError) -> None:
        """Note that the image folder has gone. No question is asked until a scan finds it again."""

    def revised(self) -> None:
        """Note that the study's past, settings or reader have changed, and with them perhaps the next question."""

    def assessed(self) -> None:
        """Note a new assessment of the expert, which may bring break advice or more questions."""

    def planned(self) -> None:
        """Note that the next few questions are planned, so that their images can be loaded."""

    def round_applied(self) -> None:
        """Note a new round, which adds a point to the plots and may have changed the questions ahead."""

    def device_found(self, name: str, reason: str) -> None:
        """Note where the model runs, and why not on a GPU if there is one."""

    def model_idle(self) -> None:
        """Note that the model has nothing to do: it is up to date, paused or has failed."""

    def failed(self, error: Exception) -> None:
        """Deal with a job's failure."""
        raise error
