"""The Label page, where the reader answers."""
