"""The numbers that fits see. There is no name, label or ID among them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.metrics.censoring import CensoringWeights, estimate_censoring_weights

_MAX_CACHED_WEIGHTS = 20_000_000


@dataclass(frozen=True, eq=False)
class FollowUp:
    time: Floats
    event: Bools
    horizon: float
    # The rows whose follow-up ended in an event that rules out the event of interest.
    competing: Bools | None = None
    # Whether censoring is modelled on the predictors. It was not in the runs of format-1 projects.
    adjusts_censoring: bool = False

    @property
    def observed(self) -> Bools:
        """The rows whose follow-up ended in an event of any cause, as opposed to censoring."""
        return self.event if self.competing is None else self.event | self.competing

    @property
    def competing_by_horizon(self) -> Bools:
        return self.observed & ~self.event & (self.time <= self.horizon)


@dataclass(frozen=True, eq=False)
class Observations:
    """One entry per analysed row."""

    # A number or a level's code per predictor; NaN where it is missing.
    x: Floats
    # Per predictor, its number of levels (0 for a number), and whether they are in order.
    levels: Ints
    ordered: Bools
    # A number, or a class code; `classes` is 0 for a number.
    y: Floats
    classes: int
    weights: Floats
    # Rows with the same code are never parted. Each patient has one, which copies of their rows share.
    patients: Ints
    follow_up: FollowUp | None = None

    def __len__(self) -> int:
        return len(self.y)

    def weights_in(self, counts: Ints | Bools) -> Floats:
        """Each row's weight within a sample. Censoring is estimated from that sample alone."""
        if self.follow_up is None:
            return self.weights
        return self.weights * self.estimate_censoring(counts).weights

    def estimate_censoring(self, counts: Ints | Bools) -> CensoringWeights:
        """The censoring weights of the sample that holds each row `counts` times. Needs a `follow_up`."""
        follow_up, cache = self.follow_up, _censoring_cache.setdefault(self, {})
        assert follow_up is not None
        key = digest_of(counts.astype(np.int32))
        if (estimate := cache.get(key)) is None:
            columns = slice(None if follow_up.adjusts_censoring else 0)
            estimate = estimate_censoring_weights(
                follow_up.time,
                follow_up.observed,
                follow_up.horizon,
                counts * self.weights,
                self.x[:, columns],
                self.levels[columns],
            )
            if len(cache) * len(self) > _MAX_CACHED_WEIGHTS:
                cache.clear()
            cache[key] = estimate
        return estimate

    @cached_property
    def known(self) -> Bools:
        """The rows whose outcome is known: all but those censored before the horizon."""
        if self.follow_up is None:
            return np.ones(len(self), bool)
        return self.follow_up.observed | (self.follow_up.time >= self.follow_up.horizon)

    def reach_horizon(self, rows: Ints) -> bool:
        """False if some of these rows were censored and none was followed long enough to stand for them."""
        lost = self.follow_up
        return lost is None or bool(self.known[rows].all() or lost.time[rows].max() >= lost.horizon)

    @cached_property
    def digest(self) -> str:
        """Changes if any number that a fit could see changes."""
        parts = [self.x, self.levels, self.ordered, self.y, self.classes, self.weights, self.patients]
        if self.follow_up:
            parts += [self.follow_up.time, self.follow_up.event, self.follow_up.horizon]
            parts += [self.follow_up.observed, self.follow_up.adjusts_censoring]
        return digest_of(*parts)


# Every learner asks for the weights of the same samples. The entries are dropped with their observations.
_censoring_cache = WeakKeyDictionary[Observations, dict[str, CensoringWeights]]()


def digest_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in map(np.ascontiguousarray, parts):
        digest.update(f"{part.dtype}{part.shape}".encode())
        digest.update(part.data)
    return digest.hexdigest()[:32]
