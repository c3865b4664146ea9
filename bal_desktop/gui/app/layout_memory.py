"""The window comes back as it was left."""

from contextlib import suppress

from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from bal_desktop import preferences
from bal_desktop.errors import BalError


def remember_geometry(window: QWidget) -> None:
    _save({"window": _as_text(window.saveGeometry())})


def restore_geometry(window: QWidget) -> bool:
    return window.restoreGeometry(_as_bytes(preferences.layout().get("window", "")))


def remember_panes(parent: QWidget) -> None:
    """Of the splitters and check boxes that have a name."""
    # A splitter that was never shown has no sizes worth keeping.
    splitters = {
        part.objectName(): _as_text(part.saveState()) for part in parent.findChildren(QSplitter) if any(part.sizes())
    }
    _save(
        splitters
        | {box.objectName(): "on" * box.isChecked() for box in parent.findChildren(QCheckBox) if box.objectName()}
    )


def restore_panes(parent: QWidget) -> None:
    saved = preferences.layout()
    for part in parent.findChildren(QSplitter):
        part.restoreState(_as_bytes(saved.get(part.objectName(), "")))
    for box in parent.findChildren(QCheckBox):
        if box.objectName() in saved:
            box.setChecked(bool(saved[box.objectName()]))


def _save(changes: dict[str, str]) -> None:
    with suppress(BalError):
        preferences.remember_layout(changes)


def _as_text(state: QByteArray) -> str:
    return bytes(state.data()).hex()


def _as_bytes(text: str) -> QByteArray:
    return QByteArray.fromHex(text.encode())
