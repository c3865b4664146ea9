"""Choosing the class mix and an operating point."""

from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QSpinBox, QWidget

from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import choice, column, holding, named, row, text
from bal_desktop.study import Settings, full_name

OWN_MIX = "own"
MIXES = {"pool": "The pool's", "equal": "Equal", OWN_MIX: "My own"}
SHARES_A_ROW = 4


class DecisionForm(QWidget):
    """The settings of the decision rule. A change holds at once."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        classes = model.study.classes
        self.mix = named("Class mix", choice(MIXES))
        self.point = named("Operating point", choice({None: "None", **{name: full_name(name) for name in classes}}))
        self.point.setMinimumContentsLength(16)
        self.sensitivity = named("View sensitivity", QSpinBox(minimum=50, maximum=99, value=95, suffix="% sensitivity"))

        self.shares: dict[str, QDoubleSpinBox] = {}
        grid = QGridLayout()
        for index, name in enumerate(classes):
            self.shares[name] = QDoubleSpinBox(minimum=0.01, maximum=100, value=100 / len(classes), suffix="%")
            self.shares[name].setAccessibleName(f"Share of {full_name(name)}")
            line, place = divmod(index, SHARES_A_ROW)
            grid.addLayout(row(None, text(name, "quiet"), self.shares[name]), line, place)
        self._shares_part = holding(row(grid, None))

        choices = row(text("Class mix"), self.mix, 12, text("Operating point"), self.point, self.sensitivity, None)
        self.setLayout(column(choices, self._shares_part))
        self._show_settings(model.study.settings)
        self._connect()

    def _connect(self) -> None:
        self.mix.currentIndexChanged.connect(self._apply)
        self.point.currentIndexChanged.connect(self._apply)
        numbers: list[QSpinBox | QDoubleSpinBox] = [self.sensitivity, *self.shares.values()]
        for number in numbers:
            number.setKeyboardTracking(False)
            number.valueChanged.connect(self._apply)

    def _show_settings(self, settings: Settings) -> None:
        if isinstance(settings.mix, str):
            self.mix.setCurrentIndex(self.mix.findData(settings.mix))
        else:
            self.mix.setCurrentIndex(self.mix.findData(OWN_MIX))
            for name, share in settings.mix.items():
                self.shares[name].setValue(100 * share)
        if settings.operating_point:
            name, sensitivity = settings.operating_point
            self.point.setCurrentIndex(self.point.findData(name))
            self.sensitivity.setValue(round(100 * sensitivity))
        self._show_what_applies()

    def _show_what_applies(self) -> None:
        self._shares_part.setVisible(self.mix.currentData() == OWN_MIX)
        self.sensitivity.setEnabled(self.point.currentData() is not None)

    def _apply(self) -> None:
        self._show_what_applies()
        mix = self.mix.currentData()
        if mix == OWN_MIX:
            mix = {name: share.value() for name, share in self.shares.items()}
        point = None
        if self.point.currentData() is not None:
            point = (self.point.currentData(), self.sensitivity.value() / 100)
        self._model.try_action(lambda: self._model.study.change(mix=mix, operating_point=point))
