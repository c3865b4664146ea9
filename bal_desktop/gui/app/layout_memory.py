"""Remembering how the window was left: its size, its panes and what was switched on."""

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from bal_desktop import preferences

GEOMETRY = "window"


def remember_geometry(window: QWidget) -> None:
    """Save the window's size and place."""
    _settings().setValue(GEOMETRY, window.saveGeometry())


def restore_geometry(window: QWidget) -> bool:
    """Give the window its saved size and place, and return whether there were any."""
    return window.restoreGeometry(_saved_state(GEOMETRY))


def remember_panes(parent: QWidget) -> None:
    """Save the state of the splitters and check boxes within `parent` that have an object name."""
    settings = _settings()
    for splitter in parent.findChildren(QSplitter):
        # A splitter that was never shown has no sizes worth keeping.
        if splitter.objectName() and any(splitter.sizes()):
            settings.setValue(splitter.objectName(), splitter.saveState())
    for box in parent.findChildren(QCheckBox):
        if box.objectName():
            settings.setValue(box.objectName(), box.isChecked())


def restore_panes(parent: QWidget) -> None:
    """Give the named splitters and check boxes within `parent` their saved state."""
    for splitter in parent.findChildren(QSplitter):
        if splitter.objectName():
            splitter.restoreState(_saved_state(splitter.objectName()))
    for box in parent.findChildren(QCheckBox):
        checked = saved_switch(box.objectName()) if box.objectName() else None
        if checked is not None:
            box.setChecked(checked)


def remember_switch(name: str, *, on: bool) -> None:
    """Save whether the user wants something shown."""
    _settings().setValue(name, on)


def saved_switch(name: str) -> bool | None:
    """Return whether the user wants something shown, or None if they have never said."""
    settings = _settings()
    return bool(settings.value(name, type=bool)) if settings.contains(name) else None


def _saved_state(name: str) -> QByteArray:
    state = _settings().value(name)
    return state if isinstance(state, QByteArray) else QByteArray()


def _settings() -> QSettings:
    return QSettings(str(preferences.layout_file()), QSettings.Format.IniFormat)
