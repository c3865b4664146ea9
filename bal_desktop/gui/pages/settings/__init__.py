"""The Settings page and its forms."""
