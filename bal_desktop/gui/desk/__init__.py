"""What the pages that show one case share: its views, the tools for looking at them, and the buttons that answer."""
