"""The model of the experts, as pure functions: answers in; skill, fatigue and labels out.

An answer arises in four steps, each with a module that states its equations. docs/method.md says the same in words.

1. `skill` and `calibration`: the expert perceives one class in an image, which need not be the true class.
2. `perception`: when rested, they nearly always answer with the class that they perceive.
3. `fatigue`: a hidden state says how often they lapse instead, and `answer_times` adds what their pace says of it.
4. `consensus`: what several experts perceive is evidence on the one true class.

`annotator` fits the first three to one expert, and `assessment` turns the fits into labels.

The end of an array's name lists its axes: T answers in the order given, I images that anyone answered, J images that
one expert answered, C classes and S hidden states.
"""

from bal_desktop.expert.assessment import Assessment, assess
from bal_desktop.expert.evidence import Evidence
from bal_desktop.expert.policies import POLICIES

__all__ = ["POLICIES", "Assessment", "Evidence", "assess"]
