"""Start-up, the main window, its menus and what they do."""
