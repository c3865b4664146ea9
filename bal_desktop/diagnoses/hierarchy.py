"""The ISIC Archive's hierarchy of diagnoses, and finding in it what a pathology report says."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from bal_desktop.assets import asset
from bal_desktop.spelling import folded

Words = frozenset[str]

MAX_LENGTH = 200
"""A longer text is a report, and not the name of a diagnosis."""
_SPELLINGS = {
    "naev": "nev",
    "næv": "nev",
    "haem": "hem",
    "rrhoeic": "rrheic",
    "morphoe": "morphe",
    "tumour": "tumor",
    "'": "",
    "’": "",
}
_SAME_WORDS = {
    "bcc": "basal cell carcinoma",
    "scc": "squamous cell carcinoma",
    "intradermal": "dermal",
    "nevi": "nevus",
    "keratoses": "keratosis",
    "clarks": "clark",
    "bowens": "bowen",
    "insitu": "in situ",
}
_FILLERS = {"nos", "type", "subtype", "of", "the"}
_QUALIFIERS = frozenset({
    "acanthotic", "acral", "amelanotic", "and", "capillary", "completely", "compound", "congenital", "cutaneous",
    "cystic", "dermal", "excised", "hyperkeratotic", "hypertrophic", "infiltrating", "infiltrative", "inflamed",
    "irritated", "junctional", "lentiginous", "melanocytic", "micronodular", "multifocal", "nodular", "nodulocystic",
    "papillomatous", "pigmented", "primary", "sclerosing", "skin", "superficial", "traumatised", "traumatized",
    "ulcerated",
})  # fmt: skip
"""Words that make no other diagnosis of one. Any other word, such as "no" or "possible", leaves a text unknown."""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """One entry of the hierarchy."""

    name: str
    parent: "Diagnosis | None"

    @property
    def lineage(self) -> list["Diagnosis"]:
        """This diagnosis and all above it, from the finest to Benign, Indeterminate or Malignant."""
        return [self, *self.parent.lineage] if self.parent else [self]


def words_of(text: str) -> Words:
    """Return the words of a text in one spelling. A sign of doubt or of a choice counts as a word."""
    spelled = folded(text)
    for variant, usual in _SPELLINGS.items():
        spelled = spelled.replace(variant, usual)
    typed = re.findall(r"[^\W_]+|[^\w\s,.()-]", spelled)
    expanded = " ".join(_SAME_WORDS.get(word, word) for word in typed)
    return frozenset(expanded.split()) - _FILLERS


def named(text: str) -> Diagnosis | None:
    """Return the diagnosis of which a text is a name, in any order of its words."""
    return by_words().get(words_of(text))


@lru_cache(maxsize=4096)
def described(text: str) -> tuple[Diagnosis, ...]:
    """Return the finest diagnoses that a text describes: both subtypes for "Nodular and superficial BCC"."""
    if len(text) > MAX_LENGTH:
        return ()
    words = words_of(text)
    if not words <= _vocabulary():
        return ()
    fitting = {}
    for name, diagnosis in by_words().items():
        if name <= words and words - name <= _QUALIFIERS | words_of(diagnosis.lineage[-1].name):
            fitting[name] = diagnosis
    fullest = [diagnosis for name, diagnosis in fitting.items() if not any(name < other for other in fitting)]
    # "Malignant" fits beside "melanoma" only as its qualifier, and "benign skin" says too little.
    return tuple(diagnosis for diagnosis in dict.fromkeys(fullest) if diagnosis.parent or len(words) == 1)


def is_diagnosis(text: str) -> bool:
    """Return whether a text names or describes a diagnosis."""
    return bool(described(text))


@cache
def _vocabulary() -> Words:
    """Return every word that a diagnosis can have. Most cells have another, and are then quickly passed over."""
    return _QUALIFIERS.union(*by_words())


@cache
def by_words() -> dict[Words, Diagnosis]:
    """Read the hierarchy, and return its diagnoses by each of their names."""
    diagnoses = {}
    lineage: list[Diagnosis] = []
    for line in asset("diagnoses.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        depth = (len(line) - len(line.lstrip())) // 2
        names = line.strip().split(" | ")
        del lineage[depth:]
        diagnosis = Diagnosis(names[0], parent=lineage[-1] if lineage else None)
        lineage.append(diagnosis)
        for name in names:
            diagnoses[words_of(name)] = diagnosis
    return diagnoses
