"""Pure functions: answers in; proficiency, fatigue and labels out."""

from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.posterior import Assessment, assess

__all__ = ["Assessment", "Evidence", "assess"]
