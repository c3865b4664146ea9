"""The readers side by side: how far they agree, who said what, and how each does on the references."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QWidget

from bal_desktop.gui.pages.readers.cases_dialog import SharedCasesDialog
from bal_desktop.gui.pages.readers.references import ReferencesPanel
from bal_desktop.gui.pages.readers.who_said_what import WhoSaidWhat
from bal_desktop.gui.study_model import StudyModel
from bal_desktop.gui.widgets.basics import choice, column, holding, named, row, scrolling, set_options, text
from bal_desktop.gui.widgets.table import Table
from bal_desktop.study import Agreement, PairAgreement, SharedCase
from bal_desktop.text import readers, wording

CLASS_TITLE = "The diagnosis"
SAMPLE_CHOICES = {"": "All cases"} | {sample.value: f"Cases {title}" for sample, title in readers.SAMPLE_TITLES.items()}
CHOICE_WIDTH = 260
LEGEND = (
    "From each reader's first blind answer on a case, up to your last finished batch. 1 is full agreement, and 0 what "
    "chance would give. Intervals are 95%, by patient."
)
ONE_READER = "Agreement needs a second reader on the same cases. Let one sign in here, or send them the cases."
NOTHING_SHARED = "No such case has been answered by two readers yet."


class ReadersPage(QWidget):
    """Alpha for all readers and kappa for each pair, with the chosen pair's answers beside them."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self.agreement: Agreement | None = None
        self.field = named("Agreement on", choice({"": CLASS_TITLE}))
        self.sample = named("Among", choice(SAMPLE_CHOICES))
        self.alpha = text(look="figure")
        self.alpha_basis = text(look="quiet", wrap=True)
        self.pairs = Table(["Readers", "Same answer", "Cohen's kappa"])
        self.references = ReferencesPanel(model)
        self.pair_title = text(look="heading", wrap=True)
        self.pair_basis = text(look="quiet", wrap=True)
        self.table = WhoSaidWhat()
        self.dialog = SharedCasesDialog(model, self)
        self._pair_part = holding(column(self.pair_title, self.pair_basis, self.table, spacing=4))
        self.setLayout(column(scrolling(self._arrange())))

        self.field.activated.connect(self._refresh)
        self.sample.activated.connect(self._refresh)
        self.pairs.selectionModel().currentRowChanged.connect(self._show_pair)
        self.table.cases_chosen.connect(self._open_cases)
        model.revised.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Compare the answers so far."""
        self._refresh()

    def _arrange(self) -> QLayout:
        for box in (self.field, self.sample):
            box.setMinimumWidth(CHOICE_WIDTH)
        headline = column(text(readers.ALPHA_TITLE, "heading"), self.alpha, self.alpha_basis, spacing=2)
        left = column(headline, self.pairs, self.references, None, spacing=12)
        left.setStretchFactor(self.pairs, 100)
        sides = row(left, holding(column(self._pair_part)), spacing=24)
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        choices = row(text("Agreement on"), self.field, 8, text("among"), self.sample, None)
        page = column(choices, text(LEGEND, "small", wrap=True), 4, sides, margin=16)
        page.setStretchFactor(sides, 1)
        return page

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        field = self.field.currentData() or None
        sample = self.sample.currentData() or None
        # Until the new figures are there, the old ones must not stand under the new choice.
        self.agreement = None
        self.alpha.setText("…")
        self.alpha_basis.clear()
        self.pairs.hide()
        self._pair_part.hide()
        self._model.submit(self, lambda study, _: study.agreement(field, sample=sample, whole_batches=True), self._show)

    def _show(self, agreement: Agreement) -> None:
        self.agreement = agreement
        set_options(self.field, {"": CLASS_TITLE} | {name: name[0].upper() + name[1:] for name in agreement.fields})
        _, value, basis = readers.alpha(agreement)
        if not agreement.pairs:
            basis = NOTHING_SHARED if len(agreement.readers) > 1 else ONE_READER
        self.alpha.setText(value)
        self.alpha_basis.setText(basis)

        chosen_row = min(max(0, self.pairs.currentIndex().row()), len(agreement.pairs) - 1)
        self.pairs.show_rows([_row_of(pair) for pair in agreement.pairs])
        self.pairs.setVisible(bool(agreement.pairs))
        self.pairs.selectRow(chosen_row)

    def _show_pair(self) -> None:
        pair = self.pairs.chosen(self.agreement.pairs) if self.agreement else None
        if self.agreement is None or pair is None:
            return
        first, second = pair.readers
        self.pair_title.setText(f"Who said what: {first} down, {second} across")
        self.pair_basis.setText(f"{readers.kappa(pair).basis} Click a count to see its cases.")
        self.table.show_pair(pair, {answer: self._title_of(answer) for answer in self.agreement.categories})
        self._pair_part.show()

    def _open_cases(self, cases: list[SharedCase]) -> None:
        pair = self.pairs.chosen(self.agreement.pairs) if self.agreement else None
        if pair:
            first, second = pair.readers
            heading = f"{first}: {self._title_of(cases[0].first)}. {second}: {self._title_of(cases[0].second)}."
            self.dialog.show_cases(heading, cases)

    def _title_of(self, answer: str) -> str:
        is_about_class = self.agreement is not None and self.agreement.field is None
        return wording.answer_title(answer, self._model.study.classes) if is_about_class else answer


def _row_of(pair: PairAgreement) -> list[str]:
    names, kappa, _ = readers.kappa(pair)
    return [names, readers.same_answer(pair), kappa]
