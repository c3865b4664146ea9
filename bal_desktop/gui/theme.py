"""A dark, neutral look with one accent. Plot colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from bal_desktop.assets import asset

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


def class_colour(index: int) -> str:
    if index < len(_CLASS_COLOURS):
        return _CLASS_COLOURS[index]
    return QColor.fromHsvF(index * 0.618 % 1, 0.35 + 0.2 * (index % 3), 0.95).name()


def apply_theme(app: QApplication) -> None:
    app.setApplicationName("BAL Desktop")
    app.setWindowIcon(QIcon(str(asset("icon.svg"))))
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    font = app.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)
    palette = QPalette(QColor(RAISED), QColor(WINDOW))
    role = QPalette.ColorRole
    for part, colour in {
        role.Base: SURROUND,
        role.AlternateBase: WINDOW,
        role.Text: TEXT,
        role.WindowText: TEXT,
        role.ButtonText: TEXT,
        role.PlaceholderText: QUIET,
        role.Highlight: ACCENT_DARK,
        role.HighlightedText: TEXT,
        role.Accent: ACCENT,
    }.items():
        palette.setColor(part, QColor(colour))
    for part in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(DISABLED))
    app.setPalette(palette)
    colours = {name.lower(): value for name, value in globals().items() if name.isupper()}
    app.setStyleSheet(Template(asset("style.qss").read_text("utf-8")).safe_substitute(colours))
