"""How far each reader's answers can be trusted."""

from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLayout, QWidget

from bal_desktop.gui import theme
from bal_desktop.gui.pages.expert.timeline import TimelineChart
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import button, column, holding, row, scrolling, text
from bal_desktop.gui.widgets.chart import Chart, bits, set_points
from bal_desktop.gui.widgets.confusion import ConfusionTable
from bal_desktop.gui.widgets.table import Table
from bal_desktop.reports.expert import ExpertReport, Sitting
from bal_desktop.text import wording

CHART_HEIGHT = 260


class ExpertPage(QWidget):
    def __init__(self, live: StudyModel) -> None:
        super().__init__()
        self._live, self._study = live, live.study
        self._sittings: list[Sitting] = []
        self.reader, self.sitting, self.batch = (QComboBox() for _ in range(3))
        for choice in (self.reader, self.sitting, self.batch):
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.figures = [
            (text(look="heading", wrap=True), text(look="figure"), text(look="quiet", wrap=True)) for _ in range(4)
        ]
        self.timeline = TimelineChart()
        self.discard = button("Discard", self._toggle_discard)
        self.confusion = ConfusionTable(self._study.classes)
        self._confusion_part = holding(
            column(
                text("Your answers on controls", "heading"),
                text("Rows are confirmed diagnoses, columns your answers, over all sittings.", "quiet", wrap=True),
                self.confusion,
                spacing=4,
            )
        )
        self.repeats = Table(["Answer", "Asked again because of", "Now", "Answers"])
        self._curves = Chart("What repeats bring", large=True, along="Answers on the image", detail_lines=2)
        self.entropy, self.log_loss = (
            self._curves.add_line(theme.ACCENT),
            self._curves.add_line(theme.WARNING, dashed=True),
        )
        self._curves.plot.setXRange(1, 3, padding=0.05)
        self._curves.plot.getAxis("bottom").setTicks([[(asks, str(asks)) for asks in (1, 2, 3)]])
        self._curves.plot.setLimits(yMin=0)
        self._curves.detail.setText("In bits: label entropy (solid), and log loss against the final label (dashed).")
        self.setLayout(column(scrolling(self._arranged())))
        self.reader.activated.connect(lambda: self._show_report(None))
        self.sitting.activated.connect(self._list_batches)
        self.batch.activated.connect(self._show_timeline)

    def _arranged(self) -> QLayout:
        figures = QGridLayout()
        figures.setHorizontalSpacing(20)
        figures.setVerticalSpacing(2)
        for index, labels in enumerate(self.figures):
            figures.setColumnStretch(index, 1)
            for line, label in enumerate(labels):
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
                figures.addWidget(label, line, index)
        repeats = row(column(text("Asked again", "heading"), self.repeats, spacing=4), self._curves, spacing=20)
        repeats.setStretch(0, 2)
        repeats.setStretch(1, 1)
        for chart in (self.timeline, self._curves):
            chart.setFixedHeight(CHART_HEIGHT)
        choices = row(self.sitting, self.batch, self.discard, None)
        parts = row(self.reader, None), figures, 4, choices, self.timeline, 4, self._confusion_part, 4, repeats, None
        return column(*parts, margin=16)

    def showEvent(self, event: QShowEvent) -> None:
        self.reader.clear()
        self.reader.addItems(self._study.experts or [self._study.expert])
        self.reader.setCurrentText(self._study.expert)
        self.reader.setVisible(self.reader.count() > 1)
        self._show_report(None)

    def _show_report(self, keep: tuple[int, int] | None) -> None:
        name = self.reader.currentText()
        self._live.submit(self, lambda study, _: study.expert_report(name), lambda report: self._show(report, keep))

    def _show(self, report: ExpertReport, keep: tuple[int, int] | None) -> None:
        for labels, words in zip(self.figures, wording.expert_figures(report), strict=True):
            for label, content in zip(labels, words, strict=True):
                label.setText(content)
        self._confusion_part.setVisible(report.has_references)
        self.confusion.show_confusion(report.confusion)
        self._show_repeats(report)
        self._sittings = report.sittings
        self.sitting.clear()
        for sitting in report.sittings:
            began = datetime.fromisoformat(sitting.began)
            title = f"Sitting {sitting.number}, {began.day} {began:%b %H:%M}, {sitting.answers:,} answers"
            self.sitting.addItem(title + " (discarded)" * self._study.review.is_discarded(sitting=sitting.number))
        self.sitting.setCurrentIndex(keep[0] if keep else self.sitting.count() - 1)
        self._list_batches()
        if keep:
            self.batch.setCurrentIndex(keep[1])
            self._show_timeline()

    def _show_repeats(self, report: ExpertReport) -> None:
        self.repeats.show_rows(
            [
                [
                    str(repeat.order),
                    wording.reason_phrase(repeat.reason),
                    repeat.status,
                    ", ".join(map(self._title, repeat.answers)),
                ]
                for repeat in reversed(report.repeats)
            ]
        )
        curves = report.repeat_curves
        self._curves.figure.setText(f"{curves.images:,} asked again" if curves else "Nothing asked again yet")
        set_points(self.entropy, list(enumerate(map(bits, curves.entropy), 1)) if curves else [])
        set_points(self.log_loss, list(enumerate(map(bits, curves.log_loss), 1)) if curves else [])

    def _title(self, answer: str) -> str:
        return wording.answer_title(answer, self._study.classes)

    def _chosen_sitting(self) -> Sitting | None:
        return self._sittings[self.sitting.currentIndex()] if self._sittings else None

    def _list_batches(self) -> None:
        sitting = self._chosen_sitting()
        self.batch.clear()
        self.batch.addItem("The whole sitting")
        for batch in sitting.batches if sitting else ():
            self.batch.addItem(f"Batch {batch}" + " (discarded)" * self._study.review.is_discarded(batch=batch), batch)
        for part in (self.sitting, self.batch, self.discard):
            part.setVisible(sitting is not None)
        self._show_timeline()

    def _chosen_part(self) -> dict[str, int]:
        sitting, batch = self._chosen_sitting(), self.batch.currentData()
        return {"batch": batch} if batch else {"sitting": sitting.number if sitting else 0}

    def _show_timeline(self) -> None:
        part = self._chosen_part()
        self.timeline.show_sitting(self._chosen_sitting(), self.batch.currentData())
        self.discard.setText(
            f"{'Restore' if self._study.review.is_discarded(**part) else 'Discard'} this {next(iter(part))}"
        )

    def _toggle_discard(self) -> None:
        review, part = self._study.review, self._chosen_part()
        change = review.restore if review.is_discarded(**part) else review.discard
        self._live.try_action(lambda: change(**part))
        self._show_report((self.sitting.currentIndex(), self.batch.currentIndex()))
