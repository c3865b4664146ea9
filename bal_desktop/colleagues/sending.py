"""Writing a folder that is a study of its own, with copies of some cases and nothing that says whose they are.

The folder is built from nothing, so it holds only what is put in here. Controls go as cases like the rest: neither
their diagnoses nor the fact that they are controls travel.
"""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bal_desktop.atomic import whole_folder, write_whole
from bal_desktop.clinical_columns import Topic
from bal_desktop.colleagues.choosing import DISPUTED, choose_cases, choose_controls
from bal_desktop.colleagues.dispatch import Dispatch, Signer, class_changes
from bal_desktop.colleagues.patient_facts import may_travel
from bal_desktop.core.settings import SENT_IMAGES, Settings, checked_reader_name
from bal_desktop.core.sittings import as_known
from bal_desktop.core.state import State
from bal_desktop.errors import InputError, UnreadableImageError
from bal_desktop.images import identify, write_anonymous
from bal_desktop.images.identifying import CHUNK, THREADS
from bal_desktop.progress import Progress, Stage
from bal_desktop.reports.presentation import present
from bal_desktop.store import events
from bal_desktop.store.catalogue import Catalogue, FactKind, FileRecord
from bal_desktop.store.database import Database, is_study
from bal_desktop.store.schema import FILE_NAME
from bal_desktop.store.settings import write_settings

VIEW_COLUMN = "Image type"


class Sent(NamedTuple):
    """What a sent folder holds."""

    folder: Path
    reader: str
    cases: int
    controls: int
    """They come on top of the `cases`."""
    images: int
    unreadable: int
    """The cases and controls that were left out, as a picture has changed, cannot be read or is another's too."""
    withheld: list[str]
    """The columns that are shown here with a case, and that were left out in whole or in part as free text."""


class _View(NamedTuple):
    image: int
    source: Path
    sha256: str
    is_dermoscopic: bool


class _Case(NamedTuple):
    name: str
    views: list[_View]
    """The first is the one to ask."""
    facts: dict[str, str]
    withheld: set[str]


_Copies = list[tuple[_View, FileRecord]]


def send(state: State, folder: Path, reader: str, cases: str | int, progress: Progress) -> Sent:
    """Write the folder, whole or not at all. The study itself is only read."""
    reader = as_known(state.log, checked_reader_name(reader))
    _check_request(state, folder, reader)
    chosen = choose_cases(state, reader, cases)
    if not chosen:
        kind = "disputed" if cases == DISPUTED else "answered"
        raise InputError(f"There is no {kind} case that “{reader}” has yet to see, so nothing was sent.")
    controls = set(choose_controls(state, reader, len(chosen)))
    images = [*chosen, *controls]
    # Neither a file's number nor its time may mark a control.
    random.SystemRandom().shuffle(images)
    digits = len(str(len(images)))
    described = [_describe(state, image, f"{number:0{digits}}") for number, image in enumerate(images, start=1)]

    with whole_folder(folder, "sent") as draft:
        image_folder = draft / SENT_IMAGES
        image_folder.mkdir()
        copied = _keep_whole(_copy_all(described, image_folder, progress), image_folder)
        if not copied:
            raise InputError("None of the images could be read, so nothing was sent. Check the image folder.")
        write_whole(draft / FILE_NAME, _database(state, reader, copied, only_disputed=cases == DISPUTED))

    sent_controls = sum(case.views[0].image in controls for case, _ in copied)
    return Sent(
        folder=folder,
        reader=reader,
        cases=len(copied) - sent_controls,
        controls=sent_controls,
        images=sum(len(copies) for _, copies in copied),
        unreadable=len(described) - len(copied),
        withheld=sorted({title for case, _ in copied for title in case.withheld}),
    )


def _check_request(state: State, folder: Path, reader: str) -> None:
    if state.settings.is_sent:
        raise InputError("This folder was itself sent to you. Only the study that it came from can send its cases.")
    if not reader:
        raise InputError("Give the name of the colleague who is to answer.")
    if is_study(folder):
        raise InputError(f"{folder} is already a study, and may hold answers. Choose a new or empty folder.")
    if state.is_among_images(folder):
        raise InputError(f"{folder} is among the study's images, which are only read. Choose another place.")


def _describe(state: State, image: int, name: str) -> _Case:
    """Gather a case as it is shown here."""
    shown = present(state, image)
    views = []
    for view in shown.views:
        number = state.catalogue.image_by_hash()[view.sha256]
        views.append(_View(number, view.path, view.sha256, state.metadata.is_dermoscopic(number)))
    views.sort(key=lambda view: view.image != image)
    facts = {title: cell for title, cell in shown.facts if cell and may_travel(title, cell)}
    withheld = {title for title, cell in shown.facts if cell and title not in facts and title != Topic.VIEW}
    return _Case(name, views, facts, withheld)


def _copy_all(cases: Sequence[_Case], folder: Path, progress: Progress) -> Iterator[tuple[_Case, _Copies]]:
    """Copy the views of every case, in short steps so that it can be stopped."""
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(cases), CHUNK):
            progress(Stage.COPYING, start, len(cases))
            chunk = cases[start : start + CHUNK]
            yield from zip(chunk, list(threads.map(partial(_copy, folder), chunk)), strict=True)
    progress(Stage.COPYING, len(cases), len(cases))


def _keep_whole(copied: Iterable[tuple[_Case, _Copies]], folder: Path) -> list[tuple[_Case, _Copies]]:
    """Return the cases of which every view was copied and is a picture of its own, and delete the files of the rest.

    Two files of one picture would be one image there, and an answer on it could belong to either.
    """
    whole = []
    taken: set[str] = set()
    for case, copies in copied:
        pictures = {record.picture for _, record in copies if record.picture}
        if len(pictures) == len(case.views) and taken.isdisjoint(pictures):
            taken |= pictures
            whole.append((case, copies))
        else:
            for _, record in copies:
                (folder / record.path).unlink()
    return whole


def _copy(folder: Path, case: _Case) -> _Copies:
    """Copy those of a case's views that can be read."""
    copies = []
    for number, view in enumerate(case.views, start=1):
        try:
            file = write_anonymous(view.source, view.sha256, folder / f"{case.name}-{number}")
        except UnreadableImageError:
            continue
        copies.append((view, identify(folder, file.name)))
    return copies


def _database(state: State, reader: str, copied: Sequence[tuple[_Case, _Copies]], *, only_disputed: bool) -> bytes:
    """Return the content of the sent study's file."""
    created = events.Event.following(None, events.Created())
    signer = Signer(state, created.id)
    dispatch = Dispatch(signer.sender, reader, only_disputed, list(class_changes(state.log.events)))
    lesions = {}
    cells = {}
    tickets = {}
    for case, copies in copied:
        for view, record in copies:
            assert record.sha256
            kind = {VIEW_COLUMN: "dermoscopic"} if view.is_dermoscopic and len(copies) > 1 else {}
            lesions[record.path] = [case.name]
            cells[record.path] = [json.dumps(fact) for fact in (case.facts | kind).items()]
            tickets[record.path] = [signer.ticket(view.image, record.sha256)]
    columns = list(dict.fromkeys(title for case, _ in copied for title in case.facts))

    with closing(Database.blank()) as database:
        catalogue = Catalogue(database)
        catalogue.update([record for _, copies in copied for _, record in copies], gone=())
        catalogue.set_facts(FactKind.LESION, lesions)
        catalogue.set_facts(FactKind.METADATA, cells)
        catalogue.set_facts(FactKind.TICKET, tickets)
        with database.transaction() as sql:
            write_settings(sql, asdict(_settings(state.settings, dispatch, columns)))
            events.insert_event(sql, created)
        return database.to_bytes()


def _settings(home: Settings, dispatch: Dispatch, columns: Sequence[str]) -> Settings:
    """Take over only what a reader needs to answer in the same way. Other settings hold paths and names."""
    return Settings(
        classes=home.classes,
        images=SENT_IMAGES,
        images_from_study=SENT_IMAGES,
        batch_size=home.batch_size,
        synthetic=home.synthetic,
        turn_repeats=home.turn_repeats,
        expert=dispatch.reader,
        checks=False,
        keys=home.keys,
        shown_columns=[topic.value for topic in Topic if topic in columns],
        fields=home.fields,
        sent=dispatch._asdict(),
    )
