"""Samples of rows, and how one is split into folds. Every validation scheme is built from these."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from superlearner_core.arrays import Bools, Ints
from superlearner_core.data.observations import Observations, digest_of

FEWEST_FOLDS, MOST_FOLDS = 3, 20


@dataclass(frozen=True, eq=False)
class Sample:
    """How often each row is used by a fit. `folds` is the partition that the sample was cut from."""

    counts: Ints
    folds: Ints | None = None

    @classmethod
    def of(cls, counts: Ints | Bools, folds: Ints | None = None) -> Sample:
        return cls(counts.astype(np.uint8), folds)

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self.counts)

    @property
    def left_out(self) -> Ints:
        return np.flatnonzero(self.counts == 0)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.counts)

    def seed(self, users_seed: int) -> int:
        """Depends on the rows alone, so that results do not depend on workers, order or cache."""
        return int(digest_of(self.digest, users_seed), 16) % 2**31

    def without_each(self, folds: Ints) -> tuple[Sample, ...]:
        return tuple(Sample(self.counts * (folds != fold), folds) for fold in np.unique(folds[self.rows]))


@dataclass(eq=False)
class Splitter:
    """Splits samples into folds, looking at no outcome outside the sample."""

    data: Observations
    fresh_folds: int
    seed: int
    _splits: dict[tuple[str, int], tuple[Sample, tuple[Sample, ...]]] = field(default_factory=dict)

    def split(self, sample: Sample) -> tuple[Sample, ...]:
        """The sample without each of its folds in turn.

        These are the folds that it was cut from, where they will do: leaving out fold j and then k
        is the same sample as leaving out k and then j, so one fit serves both.
        """
        key = sample.digest, id(sample.folds)
        if key not in self._splits:
            folds = sample.folds
            if folds is None or not self._will_do(sample, folds):
                count = min(self.fresh_folds, max(2, fewest_patients(self.data, sample.rows)))
                folds = deal_folds(self.data, sample.rows, count, sample.seed(self.seed))
            # Keeping the sample keeps its partition alive, and so the id in the key its own.
            self._splits[key] = sample, sample.without_each(folds)
        return self._splits[key][1]

    def _will_do(self, sample: Sample, folds: Ints) -> bool:
        rows = sample.rows
        sizes = np.bincount(folds[rows])
        if not FEWEST_FOLDS <= np.count_nonzero(sizes) <= MOST_FOLDS or sizes.max() > len(rows) / 2:
            return False
        return _least(_units_per_class(self.data, rows, folds)) >= FEWEST_FOLDS


def patients_per_class(data: Observations, rows: Ints) -> Ints:
    """How many patients with a known outcome each class has. A number counts as one class."""
    return _units_per_class(data, rows, data.patients)


def fewest_patients(data: Observations, rows: Ints) -> int:
    return _least(patients_per_class(data, rows))


def deal_folds(data: Observations, rows: Ints, count: int, seed: int | tuple[int, ...]) -> Ints:
    """Stratified folds of whole patients: a fold number for every row, or -1 outside `rows`."""
    sizes = np.bincount(data.patients[rows], minlength=data.patients.max() + 1)
    fold_of, filled = np.full(len(sizes), -1, np.int32), np.zeros(count, int)
    for patients, have_outcome in _strata(data, rows, np.random.default_rng(seed)):
        # Too few to go round are kept from the folds that got their outcome with a rarer stratum.
        supplied = np.isin(np.arange(count), fold_of[have_outcome]) & (len(patients) < count)
        patients = patients[np.argsort(-sizes[patients], kind="stable")]
        # Each round gives every fold one patient, the largest going to the emptiest. Equal patients
        # would leave that order as it was, so they are dealt all at once.
        at_once = count if np.ptp(sizes[patients]) else len(patients)
        for start in range(0, len(patients), at_once):
            hand = patients[start : start + at_once]
            fold_of[hand] = np.lexsort((filled, supplied))[np.arange(len(hand)) % count]
            np.add.at(filled, fold_of[hand], sizes[hand])
    folds = np.full(len(data), -1, np.int32)
    folds[rows] = fold_of[data.patients[rows]]
    return folds


def patient_strata(data: Observations, rows: Ints, random: np.random.Generator) -> list[Ints]:
    """The patients of `rows`, shuffled, in strata from the rarest outcome to the commonest.

    A patient whose rows differ in outcome goes with the one that fewest patients have. Numbers go by
    quartile, and patients whose outcome is unknown come last.
    """
    return [patients for patients, _ in _strata(data, rows, random)]


def _strata(data: Observations, rows: Ints, random: np.random.Generator) -> list[tuple[Ints, Bools]]:
    """Each stratum's patients, and which of all the patients have a row with its outcome."""
    y, known = data.y[rows], data.known[rows]
    codes = y.astype(int) if data.classes else np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)
    unknown = data.classes or 4
    codes = np.where(known, codes, unknown)
    has = _occurrences(data.patients, rows, codes, unknown + 1)
    # Ties go by order in the file, so that the folds do not depend on which class is called the event.
    order = np.lexsort(((codes == np.arange(unknown)[:, None]).argmax(axis=1), has[:unknown].sum(axis=1)))
    patients = random.permutation(np.flatnonzero(has.any(axis=0)))
    has = has[[*order, unknown]]
    stratum = has.argmax(axis=0)[patients]
    return [(patients[stratum == rank], has[rank]) for rank in np.flatnonzero(np.bincount(stratum))]


def _units_per_class(data: Observations, rows: Ints, units: Ints) -> Ints:
    """In how many units, such as patients or folds, each class is known to occur."""
    rows = rows[data.known[rows]]
    codes = data.y[rows].astype(int) if data.classes else 0
    return _occurrences(units, rows, codes, max(data.classes, 1)).sum(axis=1)


def _occurrences(units: Ints, rows: Ints, codes: Ints | int, count: int) -> Bools:
    """For each code, which units have one of `rows` with it."""
    has = np.zeros((count, units.max() + 1), bool)
    has[codes, units[rows]] = True
    return has


def _least(counts: Ints) -> int:
    """Among the classes that occur at all."""
    return int(min(counts[counts > 0], default=0))
