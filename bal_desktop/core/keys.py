"""Which key gives which answer."""

from collections.abc import Mapping, Sequence

from bal_desktop.core.classes import NoClass
from bal_desktop.errors import InputError

FLAG, NOTE = "F", "N"
NO_CLASS_KEYS = {NoClass.OTHER: "O", NoClass.UNSURE: "C", NoClass.UNUSABLE: "X"}
CLASS_KEYS = "1234567890QWERTYUIPASDGHJKLZVBM"


def answer_keys(classes: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Classes first. What was not `chosen` gets its usual key if that is free; past the last key there is none."""
    taken = {name.casefold() for name in classes}
    others = {str(answer): key for answer, key in NO_CLASS_KEYS.items() if answer not in taken}
    free = (key for key in CLASS_KEYS if key not in chosen.values())
    keys = {name: chosen[name] if name in chosen else next(free, "") for name in classes}
    return keys | {answer: chosen.get(answer, "" if key in chosen.values() else key) for answer, key in others.items()}


def checked_keys(classes: Sequence[str], current: Mapping[str, str], wanted: Mapping[str, str]) -> dict[str, str]:
    keys = answer_keys(classes, current)
    if unknown := wanted.keys() - keys.keys():
        raise InputError(f"“{min(unknown)}” is not an answer in this study, so it cannot have a key.")
    changed = keys | {answer: key.strip().upper() for answer, key in wanted.items()}
    owners = {FLAG: "the flag", NOTE: "the note"}
    for answer, key in changed.items():
        if key and not (len(key) == 1 and key.isascii() and key.isalnum()):
            raise InputError(f"The key of “{answer}” must be one digit, or one letter from A to Z.")
        if key in owners:
            raise InputError(f"The key {key} would be for both {owners[key]} and “{answer}”. Give each its own.")
        if key:
            owners[key] = f"“{answer}”"
    return dict(current) if changed == keys else changed
