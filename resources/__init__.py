"""Icons, class presets and the style sheet, installed as bal_desktop.resources."""
