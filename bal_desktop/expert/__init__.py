"""Pure functions: answers in; proficiency, fatigue and labels out. docs/method.md has the model.

Axes: T answers in the order given, V views (one expert's answers on one image), I images, C classes, S states.
"""

from bal_desktop.expert.assessment import Assessment, assess
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.policies import POLICIES

__all__ = ["POLICIES", "Assessment", "Evidence", "assess"]
