"""The My answers page, where the reader finds and corrects what they have said."""
