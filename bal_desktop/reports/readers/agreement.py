"""How far the readers agree, from their first blind answers on the cases that several of them have read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bal_desktop.core import blinding
from bal_desktop.core.snapshot import Snapshot
from bal_desktop.core.state import State
from bal_desktop.errors import InputError
from bal_desktop.evaluation import Estimate
from bal_desktop.evaluation.agreement import cohens_kappa, krippendorffs_alpha
from bal_desktop.reports.readers.first_answers import FirstAnswers, Sample, first_blind_answers
from bal_desktop.reports.readers.subjects import Subject, subjects_of

_RANK = {sample: rank for rank, sample in enumerate(Sample)}


class NumberedView(NamedTuple):
    """One image of a case, with its number in the pool."""

    image: int
    path: Path
    sha256: str


class SharedCase(NamedTuple):
    """What two readers said of one case."""

    first: str
    second: str
    views: tuple[NumberedView, ...]
    """There are none while the case can still serve as a control, or if its files are gone."""


class PairAgreement(NamedTuple):
    """How far two readers agree."""

    readers: tuple[str, str]
    kappa: Estimate | None
    """None with too few cases, or if both gave one and the same answer throughout."""
    samples: Mapping[Sample, int]
    """The count of the cases behind kappa, by how they came to be read."""
    same: int
    """On how many of them both said the same."""
    shared: list[SharedCase]
    """Those cases, and any that one of the two passed over."""

    @property
    def cases(self) -> int:
        """The number of cases behind kappa."""
        return sum(self.samples.values())


class Agreement(NamedTuple):
    """How far the readers agree on the class, or on one field."""

    field: str | None
    fields: tuple[str, ...]
    """All that can be compared besides the class. Each tick box is compared by itself."""
    categories: tuple[str, ...]
    """All that a reader can say, in order."""
    readers: tuple[str, ...]
    """Everybody who has given a blind answer."""
    pairs: list[PairAgreement]
    """Those who have a case in common."""
    alpha: Estimate | None
    samples: Mapping[Sample, int]
    """The count of the cases behind alpha, by how they came to be read."""


class _Vote(NamedTuple):
    category: str
    sample: Sample


_Votes = Mapping[int, _Vote]
"""One reader's, by lesion."""


class ReaderComparison:
    """A snapshot's first blind answers, ready to be compared on any subject and any sample."""

    def __init__(self, state: State, snapshot: Snapshot) -> None:
        self._pool = snapshot.pool
        self._first_answers: FirstAnswers = first_blind_answers(state, snapshot)
        self._subjects = subjects_of(state.settings)
        self._views = _views_by_lesion(state, snapshot, self._first_answers)

    def agreement(self, field: str | None = None, sample: str | None = None) -> Agreement:
        """Compare the readers on a field or else the class, and on the cases of one sample or else on all."""
        fields = tuple(name for name in self._subjects if name)
        if field not in self._subjects:
            raise InputError(
                f"The readers cannot be compared on “{field}”. Choose from: {', '.join(fields) or 'none'}."
            )
        if sample is not None and sample not in tuple(Sample):
            raise InputError(f"There is no sample “{sample}”. Choose from: {', '.join(Sample)}.")
        subject = self._subjects[field]
        wanted = Sample(sample) if sample else None
        votes = {reader: self._votes(reader, subject, wanted) for reader in self._first_answers}
        pairs = [self._pair(readers, votes, subject, wanted) for readers in combinations(votes, 2)]
        alpha, samples = self._alpha(votes.values(), subject, wanted)
        return Agreement(
            field=field,
            fields=fields,
            categories=(*subject.categories, *subject.passes),
            readers=tuple(votes),
            pairs=[pair for pair in pairs if pair.shared],
            alpha=alpha,
            samples=samples,
        )

    def _votes(self, reader: str, subject: Subject, wanted: Sample | None) -> _Votes:
        """Return a reader's votes, without those that would move their case out of the sample that is wanted.

        Otherwise a third opinion on the disputed checks would leave only the agreed ones in the random sample.
        """
        votes = {}
        for lesion, (answer, sample) in self._first_answers[reader].items():
            category = subject.category_of(answer)
            if category and (wanted is None or _RANK[sample] <= _RANK[wanted]):
                votes[lesion] = _Vote(category, sample)
        return votes

    def _pair(
        self, readers: tuple[str, str], votes: Mapping[str, _Votes], subject: Subject, wanted: Sample | None
    ) -> PairAgreement:
        both = [votes[reader] for reader in readers]
        counted = _shared([_without_passes(own, subject) for own in both], wanted)
        codes_n2 = np.array([_codes(own, subject) for own in counted.values()], dtype=np.int64).reshape(-1, 2)
        return PairAgreement(
            readers=readers,
            kappa=cohens_kappa(codes_n2[:, 0], codes_n2[:, 1], self._pool.group[list(counted)]),
            samples=_count_samples(counted.values()),
            same=int((codes_n2[:, 0] == codes_n2[:, 1]).sum()),
            shared=[
                SharedCase(first.category, second.category, self._views.get(lesion, ()))
                for lesion, (first, second) in _shared(both, wanted).items()
            ],
        )

    def _alpha(
        self, votes: Iterable[_Votes], subject: Subject, wanted: Sample | None
    ) -> tuple[Estimate | None, Mapping[Sample, int]]:
        shared = _shared([_without_passes(own, subject) for own in votes], wanted)
        votes_nc = np.zeros((len(shared), len(subject.categories)))
        for row, own in enumerate(shared.values()):
            np.add.at(votes_nc[row], _codes(own, subject), 1)
        return krippendorffs_alpha(votes_nc, self._pool.group[list(shared)]), _count_samples(shared.values())


def _without_passes(votes: _Votes, subject: Subject) -> _Votes:
    return {lesion: vote for lesion, vote in votes.items() if vote.category not in subject.passes}


def _shared(votes: Iterable[_Votes], wanted: Sample | None) -> dict[int, list[_Vote]]:
    """Gather, by lesion, the votes on the cases of a sample that at least two of these readers have read."""
    by_lesion = defaultdict(list)
    for own in votes:
        for lesion, vote in own.items():
            by_lesion[lesion].append(vote)
    return {lesion: own for lesion, own in by_lesion.items() if len(own) > 1 and wanted in (None, _sample_of(own))}


def _sample_of(votes: Sequence[_Vote]) -> Sample:
    return max((vote.sample for vote in votes), key=_RANK.__getitem__)


def _count_samples(cases: Iterable[Sequence[_Vote]]) -> dict[Sample, int]:
    counts = Counter(map(_sample_of, cases))
    return {sample: counts[sample] for sample in Sample if counts[sample]}


def _codes(votes: Sequence[_Vote], subject: Subject) -> list[int]:
    return [subject.categories.index(vote.category) for vote in votes]


def _views_by_lesion(
    state: State, snapshot: Snapshot, first_answers: FirstAnswers
) -> dict[int, tuple[NumberedView, ...]]:
    """Return the images that may be shown of each case with more than one reader."""
    pool = snapshot.pool
    readers = Counter(lesion for own in first_answers.values() for lesion in own)
    is_shared = np.isin(pool.lesion, [lesion for lesion, count in readers.items() if count > 1])
    shown = is_shared & pool.present & ~blinding.blinded_images(pool, state.log.exposed)
    views: dict[int, tuple[NumberedView, ...]] = defaultdict(tuple)
    for image in np.flatnonzero(shown).tolist():
        views[int(pool.lesion[image])] += (
            NumberedView(image, state.image_folder / pool.paths[image], pool.hashes[image]),
        )
    return views
