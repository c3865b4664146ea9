"""The one door to a study. The window and the commands use what is named here, and nothing behind it.

Besides `Study`, these are the types that its methods take and return. Importing them loads neither Qt nor torch.
"""

from typing import TYPE_CHECKING

from bal_desktop.colleagues.choosing import ANSWERED, DISPUTED
from bal_desktop.colleagues.merging import Match, MergeReport
from bal_desktop.colleagues.other_study import OtherStudy
from bal_desktop.colleagues.sending import Sent
from bal_desktop.core.classes import MAX_NAME, NoClass, checked_classes
from bal_desktop.core.clinical_metadata import Objection
from bal_desktop.core.fields import BUILT_IN, MAX_TEXT, OTHER_DIAGNOSIS, Field, FieldKind, as_cell
from bal_desktop.core.keys import FLAG_KEY, NOTE_KEY, answer_keys
from bal_desktop.core.labels import Status, word
from bal_desktop.core.measures import Measures
from bal_desktop.core.scanning import Skipped, list_images
from bal_desktop.core.settings import MAX_BATCH, Settings
from bal_desktop.core.snapshot import Round, accuracy_curve, agreement_curve
from bal_desktop.diagnoses import are_lesions, full_name, presets, search_diagnoses
from bal_desktop.evaluation import MIN_CASES, Estimate, proportion
from bal_desktop.evaluation.performance import Detection, Figure, Performance
from bal_desktop.expert import POLICIES
from bal_desktop.expert.metrics import Confusion
from bal_desktop.exports import EXPORTS
from bal_desktop.reports.cases import Case
from bal_desktop.reports.expert import ExpertReport, Sitting
from bal_desktop.reports.external.evaluating import malignant_classes
from bal_desktop.reports.external.evaluation import Evaluation, check_cases_target
from bal_desktop.reports.external.overlap import Overlap
from bal_desktop.reports.inspection import (
    Inspection,
    Order,
    ProbabilityOf,
    Query,
    ReadyList,
    Score,
    SortKey,
    details_of,
    select,
    sort_keys,
    sort_values,
    usual_order,
)
from bal_desktop.reports.label_quality import LabelQuality
from bal_desktop.reports.own_cases import OwnCase
from bal_desktop.reports.presentation import MAX_VIEWS, Presentation, View
from bal_desktop.reports.readers.agreement import Agreement, PairAgreement, SharedCase
from bal_desktop.reports.readers.first_answers import Sample
from bal_desktop.reports.readers.on_references import OnReferences
from bal_desktop.reports.results import ResultsReport
from bal_desktop.reports.summary import Summary
from bal_desktop.reports.workload import SittingSummary, Workload
from bal_desktop.scheduling.feedback import Feedback
from bal_desktop.scheduling.queue import Question
from bal_desktop.store.database import is_study
from bal_desktop.store.events import SECOND_CHOICE, FieldValue
from bal_desktop.store.questions import Role
from bal_desktop.store.records import Answer, Target
from bal_desktop.store.timeline import Merge
from bal_desktop.study.jobs import DeferredRunner, Job, Runner
from bal_desktop.study.listener import Listener
from bal_desktop.study.review import MAX_REASON, Identified
from bal_desktop.study.sitting import MAX_TARGET, Miss
from bal_desktop.study.study import Study

if TYPE_CHECKING:
    from bal_desktop.training.results import Results as Results

__all__ = [
    "ANSWERED",
    "BUILT_IN",
    "DISPUTED",
    "EXPORTS",
    "FLAG_KEY",
    "MAX_BATCH",
    "MAX_NAME",
    "MAX_REASON",
    "MAX_TARGET",
    "MAX_TEXT",
    "MAX_VIEWS",
    "MIN_CASES",
    "NOTE_KEY",
    "OTHER_DIAGNOSIS",
    "POLICIES",
    "SECOND_CHOICE",
    "Agreement",
    "Answer",
    "Case",
    "Confusion",
    "DeferredRunner",
    "Detection",
    "Estimate",
    "Evaluation",
    "ExpertReport",
    "Feedback",
    "Field",
    "FieldKind",
    "FieldValue",
    "Figure",
    "Identified",
    "Inspection",
    "Job",
    "LabelQuality",
    "Listener",
    "Match",
    "Measures",
    "Merge",
    "MergeReport",
    "Miss",
    "NoClass",
    "Objection",
    "OnReferences",
    "Order",
    "OtherStudy",
    "Overlap",
    "OwnCase",
    "PairAgreement",
    "Performance",
    "Presentation",
    "ProbabilityOf",
    "Query",
    "Question",
    "ReadyList",
    "ResultsReport",
    "Role",
    "Round",
    "Runner",
    "Sample",
    "Score",
    "Sent",
    "Settings",
    "SharedCase",
    "Sitting",
    "SittingSummary",
    "Skipped",
    "SortKey",
    "Status",
    "Study",
    "Summary",
    "Target",
    "View",
    "Workload",
    "accuracy_curve",
    "agreement_curve",
    "answer_keys",
    "are_lesions",
    "as_cell",
    "check_cases_target",
    "checked_classes",
    "details_of",
    "full_name",
    "is_study",
    "list_images",
    "malignant_classes",
    "presets",
    "proportion",
    "search_diagnoses",
    "select",
    "sort_keys",
    "sort_values",
    "usual_order",
    "word",
]
