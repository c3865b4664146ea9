"""The sentences that the window, the commands and the exports share."""
