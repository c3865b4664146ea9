"""The ready lists, the order and the filters."""

import math
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, Signal
from PySide6.QtGui import QDoubleValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from bal_desktop.core.classes import full_name
from bal_desktop.core.labels import Status, word
from bal_desktop.gui.widgets.basics import button, choice, column, row, text
from bal_desktop.reports.inspection import LISTS, Inspection, Query
from bal_desktop.reports.inspection.query import ORDERS, scores_for
from bal_desktop.store.questions import Role

FILTERS = ("predicted", "label", "status", "role", "batch", "expert")


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.ready_list, self.order = choice({name: name for name in LISTS}), choice({})
        self.descending = QCheckBox("Highest first")
        self.descending.setChecked(True)
        self.bounds = QLineEdit(placeholderText="from"), QLineEdit(placeholderText="to")
        self.boxes = {name: choice({}) for name in FILTERS}
        self.name = QLineEdit(placeholderText="File name contains")
        self.clear = button("Clear", self.reset)
        form = QFormLayout()
        form.setVerticalSpacing(4)
        for name, box in self.boxes.items():
            form.addRow(text(name.capitalize(), "quiet"), box)
        sorting = text("Sort by", "heading"), self.order, self.descending, row(*self.bounds, spacing=4)
        self.setLayout(
            column(
                text("Show", "heading"),
                self.ready_list,
                4,
                *sorting,
                4,
                text("Only", "heading"),
                form,
                self.name,
                self.clear,
                None,
                spacing=4,
            )
        )
        self.ready_list.currentIndexChanged.connect(
            lambda: self.order.setCurrentText(LISTS[self.ready_list.currentData()].order)
        )
        self.order.currentIndexChanged.connect(self._start_order)
        for box in (self.ready_list, self.order, *self.boxes.values()):
            box.currentIndexChanged.connect(self.changed)
        for entry in (self.name, *self.bounds):
            entry.textChanged.connect(self.changed)
        for entry in self.bounds:
            entry.setValidator(QDoubleValidator(self))
        self.descending.toggled.connect(self.changed)

    def offer(self, seen: Inspection) -> None:
        classes = {name: full_name(name) for name in seen.classes}
        batches = sorted(set(seen.snapshot.history.batch.tolist()) - {0}, reverse=True)
        options: list[Mapping[Any, str]] = [
            classes,
            classes,
            {status.value: word(status) if status else "no label" for status in Status},
            {role.value: role.value for role in Role},
            {batch: str(batch) for batch in batches},
            {name: name for name in seen.experts},
        ]
        for box, own in zip(self.boxes.values(), options, strict=True):
            _refill(box, {None: "Any", **own})
        _refill(self.order, {name: name for name in scores_for(seen)})

    def reset(self) -> None:
        with QSignalBlocker(self):
            for box in (self.ready_list, *self.boxes.values()):
                box.setCurrentIndex(0)
            for entry in (self.name, *self.bounds):
                entry.clear()
        self.changed.emit()

    def query(self) -> Query:
        chosen = {name: box.currentData() for name, box in self.boxes.items()}
        chosen["role"] = chosen["role"] and Role(chosen["role"])
        low, high = (QLocale().toDouble(entry.text()) for entry in self.bounds)
        between = low[0] if low[1] else -math.inf, high[0] if high[1] else math.inf
        order = self.ready_list.currentData(), self.order.currentData(), self.descending.isChecked(), between
        return Query(*order, **chosen, name=self.name.text().strip())

    def _start_order(self) -> None:
        is_score = self.order.currentData() not in ORDERS
        with QSignalBlocker(self):
            self.descending.setChecked(is_score)
            for entry in self.bounds:
                entry.clear()
                entry.setEnabled(is_score)


def _refill(box: QComboBox, options: Mapping[Any, str]) -> None:
    with QSignalBlocker(box):
        chosen = box.currentData()
        box.clear()
        for value, title in options.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(0, box.findData(chosen)))
