"""The researcher's view of the pool. Images go by their numbers in the catalogue."""

from bal_desktop.reports.inspection.overview import Inspection, ModelView
from bal_desktop.reports.inspection.query import LISTS, SCORES, Query, select

__all__ = ["LISTS", "SCORES", "Inspection", "ModelView", "Query", "select"]
