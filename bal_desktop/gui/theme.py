"""A dark, neutral look with one accent. Plot colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from string import Template
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QFileDialog

from bal_desktop.assets import asset
from bal_desktop.gui.file_dialogs import LegibleFileDialog
from bal_desktop.gui.wheel import WheelGuardStyle

SURROUND = "#161616"
WINDOW = "#222222"
RAISED = "#303030"
LINE = "#454545"
DISABLED = "#707070"
QUIET = "#a6a6a6"
TEXT = "#ececec"
ACCENT = "#56b4e9"
ACCENT_DARK = "#24506a"
WARNING = "#e69f00"
_CLASS_COLOURS = ("#f0702a", "#56b4e9", "#00b987", "#cc79a7", "#f0e442", "#dddddd", "#5470ff", "#e69f00")
_GOLDEN_RATIO = 0.618
SMALLEST_FONT_POINTS = 10


def class_colour(index: int) -> str:
    """Return the colour of the class with that index, as "#rrggbb"."""
    if index < len(_CLASS_COLOURS):
        return _CLASS_COLOURS[index]
    # Steps of the golden ratio keep any number of hues well apart.
    hue = index * _GOLDEN_RATIO % 1
    saturation = 0.35 + 0.2 * (index % 3)
    return QColor.fromHsvF(hue, saturation, 0.95).name()


def apply_theme(app: QApplication) -> None:
    """Give the application its name, icon, font, style, colours and style sheet."""
    app.setApplicationName("BAL Desktop")
    app.setWindowIcon(QIcon(str(asset("icon.svg"))))
    app.setStyle(_Style("Fusion"))
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    font = app.font()
    font.setPointSizeF(max(font.pointSizeF(), SMALLEST_FONT_POINTS))
    app.setFont(font)
    app.setPalette(_palette())
    app.setStyleSheet(_style_sheet())


class _Style(WheelGuardStyle):
    """Also prepares each file dialog, wherever it is opened from."""

    def polish(self, target: Any) -> Any:
        """Prepare a widget, a palette or the application."""
        if isinstance(target, QFileDialog) and not target.findChild(LegibleFileDialog):
            LegibleFileDialog(target, TEXT)
        return super().polish(target)


def _palette() -> QPalette:
    role = QPalette.ColorRole
    colours = {
        role.Base: SURROUND,
        role.AlternateBase: WINDOW,
        role.Text: TEXT,
        role.WindowText: TEXT,
        role.ButtonText: TEXT,
        role.PlaceholderText: QUIET,
        role.Highlight: ACCENT_DARK,
        role.HighlightedText: TEXT,
        role.Accent: ACCENT,
        role.Link: ACCENT,
        role.ToolTipBase: RAISED,
        role.ToolTipText: TEXT,
    }
    palette = QPalette(QColor(RAISED), QColor(WINDOW))
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    for part in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(DISABLED))
    return palette


def _style_sheet() -> str:
    return Template(asset("style.qss").read_text("utf-8")).substitute(
        surround=SURROUND,
        window=WINDOW,
        raised=RAISED,
        line=LINE,
        disabled=DISABLED,
        quiet=QUIET,
        text=TEXT,
        accent=ACCENT,
        accent_dark=ACCENT_DARK,
        warning=WARNING,
        resources=asset("").as_posix(),
    )
