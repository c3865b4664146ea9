"""The live plots in the side panel, and the button that folds them away."""

from PySide6.QtCore import QObject, Signal

from bal_desktop.gui.app import layout_memory
from bal_desktop.gui.desk.tools import icon_button
from bal_desktop.gui.widgets.plots import Plots

SWITCH = "plots"
NARROWEST = 190
"""Unless the user has asked for them, the plots show only where they can have this width."""


class PlotFold(QObject):
    """Decides whether the plots show: as the user last said, or if they have not said, where there is room."""

    toggled = Signal()

    def __init__(self, classes: int, parent: QObject, *, has_model: bool) -> None:
        super().__init__(parent)
        self.plots = Plots(classes, large=False)
        self.plots.hide()
        self.button = icon_button("progress", "Show or hide the plots", self.toggle)
        self._is_wanted = layout_memory.saved_switch(SWITCH) if has_model else False

    def toggle(self) -> None:
        """Show or hide the plots, and remember that."""
        self._is_wanted = self.plots.isHidden()
        layout_memory.remember_switch(SWITCH, on=self._is_wanted)
        self.toggled.emit()

    def fit(self, room: int) -> int:
        """Show or hide the plots in a panel of that width, and return the width that they need."""
        shows = room >= NARROWEST if self._is_wanted is None else self._is_wanted
        self.plots.setVisible(shows)
        return max(room, NARROWEST) if shows else 0
