"""Keeping the mouse wheel from changing a choice, which a user who only meant to scroll would not notice."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QProxyStyle, QSlider, QTabBar

_CHOICES = (QComboBox, QAbstractSpinBox, QSlider, QTabBar)


class WheelGuardStyle(QProxyStyle):
    """Draws as the style that it is given, and passes the wheel over a choice on to the page beneath.

    A style meets every widget before it is shown, so only the choices need watching. A filter on the application would
    run Python for every event of every widget.
    """

    def polish(self, target: Any) -> Any:
        """Prepare a widget, a palette or the application, and watch it if it is a choice."""
        if isinstance(target, _CHOICES):
            target.installEventFilter(self)
            if target.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                # Or the wheel would give it the keyboard, and the next key would change it.
                target.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        return super().polish(target)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep a wheel event from the choice. Qt offers an ignored one to the widget's parents."""
        if event.type() != QEvent.Type.Wheel:
            return False
        event.ignore()
        return True
