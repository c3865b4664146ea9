"""Which key gives which answer."""

from collections.abc import Mapping, Sequence

from bal_desktop.core.classes import NoClass
from bal_desktop.errors import InputError

FLAG_KEY = "F"
NOTE_KEY = "N"
NO_CLASS_KEYS = {NoClass.OTHER: "O", NoClass.UNSURE: "C", NoClass.UNUSABLE: "X"}
CLASS_KEYS = "1234567890QWERTYUIPASDGHJKLZVBM"


def answer_keys(classes: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Return each answer's key, classes first.

    An answer without a `chosen` key gets its usual one if that is free. Past the last free key, the key is empty.
    """
    free = (key for key in CLASS_KEYS if key not in chosen.values())
    keys = {name: chosen[name] if name in chosen else next(free, "") for name in classes}
    class_names = {name.casefold() for name in classes}
    for answer, usual in NO_CLASS_KEYS.items():
        if answer not in class_names:
            keys[answer.value] = chosen.get(answer, "" if usual in chosen.values() else usual)
    return keys


def checked_keys(classes: Sequence[str], current: Mapping[str, str], wanted: Mapping[str, str]) -> dict[str, str]:
    """Return the `keys` setting with the `wanted` changes, or raise `InputError` if two answers would share a key."""
    keys = answer_keys(classes, current)
    if unknown := wanted.keys() - keys.keys():
        raise InputError(f"“{min(unknown)}” is not an answer in this study, so it cannot have a key.")
    changed = keys | {answer: key.strip().upper() for answer, key in wanted.items()}
    owners = {FLAG_KEY: "the flag", NOTE_KEY: "the note"}
    for answer, key in changed.items():
        if not key:
            continue
        if not (len(key) == 1 and key.isascii() and key.isalnum()):
            raise InputError(f"The key of “{answer}” must be one digit, or one letter from A to Z.")
        if key in owners:
            raise InputError(f"The key {key} would be for both {owners[key]} and “{answer}”. Give each its own.")
        owners[key] = f"“{answer}”"
    return dict(current) if changed == keys else changed
