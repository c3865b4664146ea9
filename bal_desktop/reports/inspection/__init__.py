"""The researcher's view of the pool. Images go by their numbers in the catalogue."""

from bal_desktop.reports.inspection.image_details import ImageDetails, details_of
from bal_desktop.reports.inspection.overview import Inspection
from bal_desktop.reports.inspection.query import (
    Order,
    ProbabilityOf,
    Query,
    ReadyList,
    Score,
    SortKey,
    select,
    sort_keys,
    sort_values,
    usual_order,
)

__all__ = [
    "ImageDetails",
    "Inspection",
    "Order",
    "ProbabilityOf",
    "Query",
    "ReadyList",
    "Score",
    "SortKey",
    "details_of",
    "select",
    "sort_keys",
    "sort_values",
    "usual_order",
]
