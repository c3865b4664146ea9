"""Matching cells that name lesions."""

from collections import defaultdict

from bal_desktop.lesion_ids import is_counter
from bal_desktop.spelling import is_blank
from bal_desktop.tables.headers import Sheet
from bal_desktop.tables.keys import Keys, Targets, id_key
from bal_desktop.tables.matching.match import Doubt, Match
from bal_desktop.tables.report import quoted


class LesionMatcher:
    """Finds the files of the lesion that a row names, within its patient if it has one."""

    def __init__(self, sheet: Sheet, keys: Keys, targets: Targets) -> None:
        self._keys = keys
        self._lesions = targets.lesions
        self._patient_column = sheet.patient_column
        self._needs_no_patient = sheet.source.group_column == "" or bool(targets.within)
        self._by_patient: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
        for lesion_id, lesions in targets.lesions.items():
            for paths in lesions:
                patient = next((targets.files.groups[path] for path in paths if path in targets.files.groups), "")
                self._by_patient[lesion_id, id_key(patient)].append(paths)

    def columns_used(self) -> dict[str, list[int]]:
        """Return the columns that matching rests on, by what they hold."""
        patients = [] if self._patient_column is None else [self._patient_column]
        return {"lesions": self._keys.columns, "patients": patients}

    def match(self, cell: str, cells: list[str]) -> Match:
        """Return the files of the lesion that a cell of a row names."""
        lesion_id = id_key(cell)
        patient = "" if self._patient_column is None else cells[self._patient_column]
        without_patient = self._by_patient.get((lesion_id, ""), [])
        if is_blank(patient):
            lesions = self._lesions.get(lesion_id, [])
        else:
            lesions = self._by_patient.get((lesion_id, id_key(patient))) or without_patient
        if not lesions:
            return []

        lacks_patient = is_blank(patient) and is_counter(lesion_id) and not (without_patient or self._needs_no_patient)
        if len(lesions) > 1 or lacks_patient:
            other = lesions[1][0] if len(lesions) > 1 else "another patient's images"
            return Doubt(
                f"names the lesion {quoted(cell)}, which could be that of {lesions[0][0]} or of {other}",
                "Say which column holds the patients, or which folder the table is about",
                "--group-column, --within",
            )
        return lesions[0]
