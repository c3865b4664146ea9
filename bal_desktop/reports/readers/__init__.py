"""The readers side by side: how far they agree, and how each does on the references."""
