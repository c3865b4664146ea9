"""The ready lists, the order and the filters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Signal
from PySide6.QtGui import QDoubleValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLayout, QLineEdit, QWidget

from bal_desktop.gui.widgets.basics import button, choice, column, named, row, set_options, text
from bal_desktop.study import Inspection, Order, Query, Role, Status, full_name, sort_keys, usual_order
from bal_desktop.text.inspection import LIST_TITLES, sort_title, status_title


class Filters(QWidget):
    """The form that makes a `Query`."""

    changed = Signal()

    def __init__(self, classes: Sequence[str]) -> None:
        super().__init__()
        self._sort_keys = sort_keys(classes)
        self.ready_list = named("Show", choice(LIST_TITLES))
        self.order = named("Sort by", choice({key: sort_title(key) for key in self._sort_keys}))
        self.descending = QCheckBox("Highest first")
        self.descending.setChecked(True)
        self.lowest = named("Lowest value", QLineEdit(placeholderText="from"))
        self.highest = named("Highest value", QLineEdit(placeholderText="to"))

        class_titles = {name: full_name(name) for name in classes}
        self.predicted = choice(_or_any(class_titles))
        self.label = choice(_or_any(class_titles))
        self.status = choice(_or_any({status.value: status_title(status) for status in Status}))
        self.role = choice(_or_any({role.value: role.value for role in Role}))
        self.batch = choice(_or_any({}))
        self.expert = choice(_or_any({}))
        self._boxes: dict[str, QComboBox] = {
            "Predicted": self.predicted,
            "Label": self.label,
            "Status": self.status,
            "Role": self.role,
            "Batch": self.batch,
            "Expert": self.expert,
        }
        self.name = named("File name contains", QLineEdit(placeholderText="File name contains"))
        self.clear = button("Clear", self.reset)
        self.setLayout(self._arrange())
        self._connect()

    def offer(self, inspection: Inspection) -> None:
        """List the batches and the experts of an inspection."""
        set_options(self.batch, _or_any({batch: str(batch) for batch in reversed(inspection.batches)}))
        set_options(self.expert, _or_any({name: name for name in inspection.experts}))

    def reset(self) -> None:
        """Go back to the whole pool, without any filter."""
        with QSignalBlocker(self):
            for box in (self.ready_list, *self._boxes.values()):
                box.setCurrentIndex(0)
            for entry in (self.name, self.lowest, self.highest):
                entry.clear()
        self.changed.emit()

    def query(self) -> Query:
        """Return what the form asks for."""
        status = self.status.currentData()
        role = self.role.currentData()
        low = _number_in(self.lowest, otherwise=-math.inf)
        high = _number_in(self.highest, otherwise=math.inf)
        return Query(
            ready_list=self.ready_list.currentData(),
            order=self.order.currentData(),
            descending=self.descending.isChecked(),
            between=(low, high),
            predicted=self.predicted.currentData(),
            label=self.label.currentData(),
            status=None if status is None else Status(status),
            role=None if role is None else Role(role),
            batch=self.batch.currentData(),
            expert=self.expert.currentData(),
            name=self.name.text().strip(),
        )

    def _arrange(self) -> QLayout:
        boxes = QGridLayout()
        boxes.setColumnStretch(1, 1)
        for line, (title, box) in enumerate(self._boxes.items()):
            box.setAccessibleName(title)
            boxes.addWidget(text(title, "quiet"), line, 0)
            boxes.addWidget(box, line, 1)
        bounds = row(self.lowest, self.highest, spacing=4)
        return column(
            column(text("Show", "heading"), self.ready_list, spacing=4),
            column(text("Sort by", "heading"), self.order, self.descending, bounds, spacing=4),
            column(text("Only", "heading"), boxes, self.name, self.clear, spacing=4),
            None,
        )

    def _connect(self) -> None:
        self.ready_list.currentIndexChanged.connect(self._follow_ready_list)
        self.order.currentIndexChanged.connect(self._follow_order)
        for box in self._boxes.values():
            box.currentIndexChanged.connect(self.changed)
        for entry in (self.lowest, self.highest):
            entry.setValidator(QDoubleValidator(self))
            entry.textChanged.connect(self.changed)
        self.name.textChanged.connect(self.changed)
        self.descending.toggled.connect(self.changed)

    def _follow_ready_list(self) -> None:
        key = usual_order(self.ready_list.currentData())
        with QSignalBlocker(self):
            self.order.setCurrentIndex(self._sort_keys.index(key))
        self.changed.emit()

    def _follow_order(self) -> None:
        is_score = not isinstance(self.order.currentData(), Order)
        with QSignalBlocker(self):
            self.descending.setChecked(is_score)
            for entry in (self.lowest, self.highest):
                entry.clear()
                entry.setEnabled(is_score)
        self.changed.emit()


def _or_any(options: Mapping[Any, str]) -> dict[Any, str]:
    return {None: "Any", **options}


def _number_in(entry: QLineEdit, otherwise: float) -> float:
    number, is_valid = QLocale().toDouble(entry.text())
    return float(number) if is_valid else otherwise
