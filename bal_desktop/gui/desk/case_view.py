"""The views of one case, large."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from bal_desktop.gui.desk.viewing import Viewing
from bal_desktop.gui.image_loader import ImageLoader, Picture, full_picture
from bal_desktop.gui.widgets.adjustment import Adjustment
from bal_desktop.gui.widgets.basics import row
from bal_desktop.gui.widgets.viewer import Viewer
from bal_desktop.study import View


class CaseView(QWidget):
    """Shows one view of a case, or two side by side, and loads those that are likely to be wanted next."""

    views_changed = Signal()
    """Other views are now the large ones."""
    view_failed = Signal()
    """A view could not be loaded, and the next one stands in for it if there is one."""
    case_failed = Signal(object)
    """Carries the first view's `Picture`, when none could be loaded. The viewer is left blank."""

    def __init__(self, viewing: Viewing) -> None:
        super().__init__()
        self._viewing = viewing
        self.viewer = Viewer()
        self.beside = Viewer()
        self.beside.setAccessibleName("Another view of the lesion")
        self.beside.hide()
        self.setLayout(row(self.viewer, self.beside, spacing=2))

        self.views: list[View] = []
        self.adjustment = Adjustment()
        self.pictures = ImageLoader(full_picture, self)
        self._chosen = 0
        self._failed: dict[View, Picture] = {}
        self._ahead: Sequence[Sequence[View]] = ()
        self.pictures.loaded.connect(self._show_loaded, Qt.ConnectionType.QueuedConnection)
        viewing.changed.connect(self._arrange)

    @property
    def large_views(self) -> list[View]:
        """The views on screen, from left to right."""
        usable = [view for view in self.views if view not in self._failed]
        if not self._viewing.side_by_side or len(usable) < 2:
            return [usable[self._chosen % len(usable)]] if usable else []
        # The first view stays, and the others take turns beside it.
        return [usable[0], usable[1 + self._chosen % (len(usable) - 1)]]

    @property
    def has_failures(self) -> bool:
        """Whether a view of the case could not be loaded."""
        return bool(self._failed)

    def show_case(self, views: Sequence[View], otherwise: str = "") -> None:
        """Show a case as its files are, with its first view large. Without views, show the message `otherwise`."""
        self.views = list(views)
        self._chosen = 0
        self._failed = {}
        self._set_adjustment(Adjustment())
        self.viewer.show_message("" if views else otherwise)
        self.beside.show_message("")
        self._arrange()

    def look_ahead(self, cases: Sequence[Sequence[View]]) -> None:
        """Keep these cases loaded too, each given by its views, the most urgent first."""
        self._ahead = cases
        self._load()

    def step_view(self, steps: int) -> None:
        """Show the next view large, or with a negative number an earlier one."""
        self._chosen += steps
        self._arrange()

    def choose_view(self, view: View) -> None:
        """Show that view large."""
        for _ in self.views:
            if view not in self.large_views:
                self._chosen += 1
        self._arrange()

    def adjust(self, *, turns: int = 0, brightness: int = 0, contrast: int = 0) -> None:
        """Change how this case is shown, by that many steps."""
        if self.views:
            self._set_adjustment(self.adjustment.changed(turns=turns, brightness=brightness, contrast=contrast))

    def reset(self) -> None:
        """Show the whole picture, as its file is."""
        self._set_adjustment(Adjustment())
        for viewer in self.viewers():
            viewer.fit()

    def viewers(self) -> list[Viewer]:
        """Return every viewer that shows this case."""
        monitor = self._viewing.monitor
        return [self.viewer, self.beside, *([monitor.viewer] if monitor and self.isVisible() else [])]

    def zoomed_viewers(self) -> list[Viewer]:
        """Return the viewers that a key zooms: the one under the pointer, or else all."""
        return [self.beside] if self.beside.underMouse() else self.viewers()

    def showEvent(self, event: QShowEvent) -> None:
        """Put the case on the second monitor too."""
        self._mirror(self.viewer.picture)

    def hideEvent(self, event: QHideEvent) -> None:
        """Clear the second monitor, as during a break."""
        if self._viewing.monitor:
            self._viewing.monitor.viewer.show_message("")

    def _set_adjustment(self, adjustment: Adjustment) -> None:
        self.adjustment = adjustment
        for viewer in self.viewers():
            viewer.set_adjustment(adjustment)

    def _arrange(self) -> None:
        self.beside.setVisible(len(self.large_views) > 1)
        self._load()
        self._show_loaded()
        self.views_changed.emit()

    def _load(self) -> None:
        # A camera's picture takes over 100 MB, so only the views that the next key could show are kept.
        count = 2 if self._viewing.side_by_side else 1
        large = self.large_views
        following = self.views[self.views.index(large[-1]) + 1 :][:1] if large else []
        ahead = [view for views in self._ahead for view in views[:count]]
        self.pictures.want([*large, *following, *self.views[:1], *ahead])

    def _show_loaded(self) -> None:
        for viewer, view in zip((self.viewer, self.beside), self.large_views, strict=False):
            picture = self.pictures.get(view)
            if picture and picture.problem:
                self._pass_over(view, picture)
                return
            if picture and picture is not viewer.picture:
                viewer.show_another_view(picture)
        self._mirror(self.viewer.picture)

    def _pass_over(self, view: View, picture: Picture) -> None:
        self._failed[view] = picture
        self.view_failed.emit()
        self._arrange()
        if self.views and not self.large_views:
            self.case_failed.emit(self._failed[self.views[0]])

    def _mirror(self, picture: Picture) -> None:
        monitor = self._viewing.monitor
        if monitor and self.isVisible() and monitor.viewer.picture is not picture:
            monitor.viewer.show_picture(picture)
            monitor.viewer.set_adjustment(self.adjustment)
