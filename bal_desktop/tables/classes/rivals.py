"""Noticing a column that speaks of diagnoses in words that are not understood, and so may be the one that counts."""

import re
import unicodedata
from functools import lru_cache

from bal_desktop.spelling import folded, is_blank
from bal_desktop.tables.classes.meanings import Meanings
from bal_desktop.tables.matched import MatchedTable

_FINDINGS = re.compile(r"(?!.*(date|datum|no|nr|number|id)$).*(histo(?!ry)|patho|biops|befund|anapath).*")
"""The name of a column of a pathologist's findings, and not of their date or number."""
_STEMS = re.compile(r"melanom|\bn[ae]+v[uio]|[ck]ar[cz]inom|basali|kerato|fibrom|angiom|lentig|bowen|\b[bs]cc\b")
"""What the commonest diagnoses share in most European languages."""
_YES_OR_NO = {"0", "1", "true", "false", "yes", "no", "y", "n", "x", "ja", "nein", "oui", "non", "checked", "unchecked"}


def possible_diagnoses(table: MatchedTable, column: int, meanings: Meanings) -> set[str]:
    """Return the cells of a column that may state a diagnosis."""
    cells = {cell for cell in {row.cells[column] for row in table.rows} if not is_blank(cell)}
    if column in table.sheet.named(_FINDINGS) and not {folded(cell) for cell in cells} <= _YES_OR_NO:
        return cells
    return {cell for cell in cells if _mentions_a_diagnosis(cell) or meanings.is_class_name(cell)}


@lru_cache(maxsize=4096)
def _mentions_a_diagnosis(cell: str) -> bool:
    without_accents = unicodedata.normalize("NFKD", cell.casefold()).encode("ascii", "ignore").decode()
    return bool(_STEMS.search(without_accents))
