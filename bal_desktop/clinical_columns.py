"""Knowing by its heading a column that a clinician expects with a case: age, sex, site and the kind of picture."""

import re
from enum import StrEnum

from bal_desktop.spelling import plain


class Topic(StrEnum):
    """What such a column is about."""

    AGE = "Age"
    SEX = "Sex"
    SITE = "Site"
    VIEW = "View"
    """Whether the picture is dermoscopic or clinical."""


_HEADINGS = {
    Topic.AGE: r"(patients?)?age(approx|(in)?years|\(years\))?|alter|edad|âge|età",
    Topic.SEX: r"(patients?)?(sex|gender)|geschlecht|sexo|sexe|sesso",
    Topic.SITE: r"(body|lesion|anatom(ic(al)?)?)?(site|location|lo[ck]ali[sz]ation)(general(challenge)?)?|bodypart",
    Topic.VIEW: r"(image|picture|photo)type|modality",
}
_DERMOSCOPY = re.compile(r"derm(at)?os[ck]op|(?<![a-z])dermo?(?![a-z])", re.IGNORECASE)


def topic_of(heading: str) -> Topic | None:
    """Return what a column is about, if it is one of the usual ones."""
    return next((topic for topic, pattern in _HEADINGS.items() if re.fullmatch(pattern, plain(heading))), None)


def is_dermoscopic(kind: str) -> bool:
    """Return whether a kind of picture, or the path of a file, speaks of dermoscopy."""
    return bool(_DERMOSCOPY.search(kind))
