"""Checking the lesion ids of a study of format 1, which took them as they came."""

import sqlite3

from bal_desktop.lesion_ids import Lesion, doubts, split_by_patient

_IDS = {
    "facts": """
        SELECT own.rowid, last_path, own.value, (
            SELECT value FROM facts WHERE image = own.image AND kind IN ('group', 'patient') ORDER BY kind
        ) FROM facts AS own JOIN images ON images.id = own.image WHERE own.kind = 'lesion'""",
    "waiting_facts": """
        SELECT own.rowid, path, own.value, (SELECT value FROM waiting_facts WHERE path = own.path AND kind = 'group')
        FROM waiting_facts AS own WHERE own.kind = 'lesion'""",
}
"""For each table of facts: the row, the file, the lesion and the patient of every lesion id."""


def check_lesion_ids(sql: sqlite3.Connection) -> None:
    """Give each patient their own lesions, and keep the ids that may not be lesions from copying labels."""
    for table, query in _IDS.items():
        rows = {}
        lesions = {}
        patients = {}
        for row, path, value, patient in sql.execute(query):
            name = f"{path} {row}"  # Two images may have had one path.
            rows[name] = row
            lesions[name] = Lesion.from_saved(value)
            if patient:
                patients[name] = patient

        split = split_by_patient(lesions, patients)
        doubtful = doubts(split, patients)
        for name, row in rows.items():
            if name not in split or split[name] in doubtful:
                sql.execute(f"UPDATE {table} SET kind = 'doubtful-lesion' WHERE rowid = ?", (row,))
            elif split[name] != lesions[name]:
                sql.execute(f"UPDATE OR REPLACE {table} SET value = ? WHERE rowid = ?", (split[name].saved(), row))
