"""Choosing the class mix and an operating point."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QSpinBox, QWidget

from bal_desktop.core.classes import full_name
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import choice, column, holding, row, text

MIXES = {"equal": "Equal", "pool": "The pool's", "own": "My own"}
SHARES_A_ROW = 4


class DecisionForm(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, settings = live, live.study.settings
        self.mix = choice(MIXES)
        self.point = choice({None: "None", **{name: full_name(name) for name in settings.classes}})
        self.point.setMinimumContentsLength(16)
        self.sensitivity = QSpinBox(minimum=50, maximum=99, value=95, suffix="% sensitivity")
        self.shares = {
            name: QDoubleSpinBox(minimum=0.01, maximum=100, value=100 / len(settings.classes), suffix="%")
            for name in settings.classes
        }
        grid = QGridLayout()
        for index, (name, share) in enumerate(self.shares.items()):
            grid.addLayout(row(None, text(name, "quiet"), share), *divmod(index, SHARES_A_ROW))
        self._own = holding(row(grid, None))
        self.setLayout(
            column(
                row(text("Class mix"), self.mix, 12, text("Operating point"), self.point, self.sensitivity, None),
                self._own,
            )
        )
        self._show()
        for box in (self.mix, self.point):
            box.currentIndexChanged.connect(self._apply)
        numbers: list[QSpinBox | QDoubleSpinBox] = [self.sensitivity, *self.shares.values()]
        for number in numbers:
            number.setKeyboardTracking(False)
            number.valueChanged.connect(self._apply)

    def _show(self) -> None:
        mix, point = self._live.study.settings.mix, self._live.study.settings.operating_point
        self.mix.setCurrentIndex(self.mix.findData(mix if isinstance(mix, str) else "own"))
        for name, share in {} if isinstance(mix, str) else mix.items():
            with QSignalBlocker(self.shares[name]):
                self.shares[name].setValue(100 * share)
        if point:
            self.point.setCurrentIndex(self.point.findData(point[0]))
            self.sensitivity.setValue(round(100 * point[1]))
        self._show_what_applies()

    def _show_what_applies(self) -> None:
        self._own.setVisible(self.mix.currentData() == "own")
        self.sensitivity.setEnabled(self.point.currentData() is not None)

    def _apply(self) -> None:
        self._show_what_applies()
        own = {name: share.value() for name, share in self.shares.items()}
        mix, name = own if self.mix.currentData() == "own" else self.mix.currentData(), self.point.currentData()
        point = None if name is None else (name, self.sensitivity.value() / 100)
        self._live.try_action(lambda: self._live.study.change(mix=mix, operating_point=point))
