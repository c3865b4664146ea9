"""The Expert page: a reader's skill and fatigue."""
