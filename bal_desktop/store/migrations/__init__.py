"""Bringing a study of an earlier format to the present one."""

from bal_desktop.store.migrations.from_format_1 import Migrated, count_answers_not_in, migrate

__all__ = ["Migrated", "count_answers_not_in", "migrate"]
