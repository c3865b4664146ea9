"""The column to the left of the image: what is known of the patient, the lesion's views, and room for the plots."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bal_desktop.gui.desk.case_view import CaseView
from bal_desktop.gui.image_loader import ImageLoader, thumbnail
from bal_desktop.gui.widgets.basics import column, text
from bal_desktop.gui.widgets.thumbnails import HEIGHT_PER_WIDTH, loaded_thumbnail, paint_outline, paint_thumbnail
from bal_desktop.study import View
from bal_desktop.text.desk import fact_lines

GAP = 4


class ViewList(QWidget):
    """A thumbnail of each view of the case. A click shows it large."""

    def __init__(self, case: CaseView) -> None:
        super().__init__()
        self.setAccessibleName("Views of this lesion")
        self.setToolTip("The views of this lesion. Click one, or press Down for the next.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._case = case
        self._ahead: Sequence[View] = ()
        self._loader = ImageLoader(thumbnail, self)
        self._loader.loaded.connect(self.update, Qt.ConnectionType.QueuedConnection)
        case.views_changed.connect(self._load)

    @property
    def views(self) -> list[View]:
        """The views that have a thumbnail. A case's only one has none."""
        return self._case.views if len(self._case.views) > 1 else []

    def look_ahead(self, views: Sequence[View]) -> None:
        """Keep the thumbnails of these views loaded too."""
        self._ahead = views
        self._load()

    def frame_of(self, place: int) -> QRectF:
        """Return where a view's thumbnail is drawn: in as few columns as let all of them fit."""
        for across in range(1, len(self.views) + 1):
            width = (self.width() + GAP) / across - GAP
            height = width * HEIGHT_PER_WIDTH
            if math.ceil(len(self.views) / across) * (height + GAP) - GAP <= self.height():
                break
        line, index = divmod(place, across)
        return QRectF(index * (width + GAP), line * (height + GAP), width, height)

    def minimumSizeHint(self) -> QSize:
        """Return room for one small line of thumbnails."""
        return QSize(0, 48)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Show the view under the pointer large."""
        for place, view in enumerate(self.views):
            if self.frame_of(place).contains(event.position()):
                self._case.choose_view(view)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the thumbnails, and outline those that are shown large."""
        large = self._case.large_views
        with QPainter(self) as painter:
            for place, view in enumerate(self.views):
                paint_thumbnail(painter, self.frame_of(place), loaded_thumbnail(self._loader, view))
                if view in large:
                    paint_outline(painter, self.frame_of(place))

    def _load(self) -> None:
        self._loader.want([*self.views, *self._ahead])
        self.update()


class SidePanel(QWidget):
    """Shows the facts of a case above its views. Once a case has had either, they keep their room."""

    def __init__(self, case: CaseView) -> None:
        super().__init__()
        self.facts = text(wrap=True)
        self.facts.setAccessibleName("About this case")
        self.facts.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.facts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.views = ViewList(case)
        self.facts.hide()
        self.views.hide()
        self.parts = column(self.facts, self.views, spacing=6)
        """A page may add to it."""
        self.parts.setContentsMargins(6, 6, 4, 4)
        self.parts.setStretchFactor(self.views, 1)
        self.setLayout(self.parts)

    @property
    def shows_case(self) -> bool:
        """Whether the study's cases have facts or several views."""
        return not (self.facts.isHidden() and self.views.isHidden())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Let the facts find their height again."""
        self.facts.setMinimumHeight(0)

    def show_facts(self, facts: Sequence[tuple[str, str]]) -> None:
        """Show the facts of the case that the viewer has just been given."""
        if self.facts.isVisible():
            self.facts.setMinimumHeight(self.facts.height())  # A shorter text leaves the thumbnails where they were.
        self.facts.setText("\n".join(fact_lines(facts)))
        if facts:
            self.facts.show()
        if self.views.views:
            self.views.show()
