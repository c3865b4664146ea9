"""The sentences of a summary's warnings."""

from collections.abc import Sequence
from pathlib import Path

from bal_desktop.store.recovery import Recovery


def recovery_line(recovery: Recovery) -> str:
    """Say what opening a study found in its journal and backups that its database lacked."""
    sentences = []
    if recovery.recovered:
        sentences.append(
            "The study's file was older than its journal, as when a sync program puts an old copy back. "
            f"Answers that were brought back: {recovery.recovered:,}."
        )
    if recovery.missing == 1:
        sentences.append(
            "The journal may hold one answer that is damaged or does not follow on from the study's file, as when two "
            "copies were worked on apart. It is not in the study, and its image can be asked again."
        )
    elif recovery.missing:
        sentences.append(
            f"The journal holds up to {recovery.missing:,} answers that are damaged or do not follow on from the "
            "study's file, as when two copies were worked on apart. "
            "They are not in the study, and their images can be asked again."
        )
    if recovery.tables_missing:
        sentences.append("Tables that were added lately are missing from the study's file. Add them again.")
    if recovery.kept_in:
        sentences.append(f"The files as they were found are kept in {recovery.kept_in}.")
    return " ".join(sentences)


def conflicting_references(paths: Sequence[str]) -> str:
    """Say that tables gave the lesions of these images different confirmed diagnoses."""
    return (
        f"Images whose lesion has different confirmed diagnoses: {len(paths):,}, such as {paths[0]}. They have no "
        "label until you correct them on the Controls page, or add a table that corrects earlier ones."
    )


def conflicting_labels(paths: Sequence[str]) -> str:
    """Say that tables gave the lesions of these images different labels."""
    return (
        f"Images whose lesion has different imported labels: {len(paths):,}, such as {paths[0]}. They have no label "
        "until they are answered, or decided on the Review page."
    )


def doubtful_lesions(paths: Sequence[str]) -> str:
    """Say that the lesion ids of these images, from an earlier version, no longer copy labels."""
    return (
        f"Images whose lesion id may join different lesions: {len(paths):,}, such as {paths[0]}. No label is copied "
        "among them. Add the table of ids again to say what those ids are."
    )


def contradicted_references(paths: Sequence[str]) -> str:
    """Say that these references were missed twice with the same answer."""
    return (
        f"References that were missed twice with the same answer: {len(paths)}, such as {paths[0]}. "
        "That is usual for hard cases, and they count as misses. Check them against their records on the Controls page."
    )


def lost_images(paths: Sequence[str]) -> str:
    """Say that these answered images have no file any more."""
    return (
        f"Answered images that are no longer in the folder: {len(paths)}, such as {paths[0]}. "
        "Their answers are kept, and their labels are exported again once the files return."
    )


def unreadable_images(paths: Sequence[str]) -> str:
    """Say that the files of these answered images are skipped now."""
    return (
        f"Answered images whose files cannot be read: {len(paths)}, such as {paths[0]}. "
        "Their answers are kept, and are in the export of answers."
    )


def missing_folder(folder: Path) -> str:
    """Say that the image folder is gone."""
    return f"The image folder {folder} is missing or empty. Files are named as they were last seen."


def unknown_strategy(name: str) -> str:
    """Say that the study's strategy is not installed."""
    return f"The strategy “{name}” is not installed here. Install its package, or choose another strategy."


def unknown_settings(names: Sequence[str]) -> str:
    """Say that the study has settings that this version does not know."""
    return f"This version of BAL Desktop keeps these settings of the study, but does not use them: {', '.join(names)}."
