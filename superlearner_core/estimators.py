"""The Super Learner as scikit-learn estimators. They fit the final model; `analyze` also validates it."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from superlearner_core.arrays import Floats, Ints
from superlearner_core.data.copies import merge_copies
from superlearner_core.data.observations import Observations
from superlearner_core.data.outcome import Outcome
from superlearner_core.data.samples import Sample, Splitter, deal_folds, fewest_patients
from superlearner_core.data.table import Column, ColumnRule, Table, as_table, conform
from superlearner_core.data.task import predictor_matrix
from superlearner_core.ensemble.fits import Failure
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.ensemble.model import Model
from superlearner_core.ensemble.settings import Settings
from superlearner_core.ensemble.stack import Plan, Stack
from superlearner_core.ensemble.study import flat
from superlearner_core.errors import InputError
from superlearner_core.learners.borrowed import borrowed_learner
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.library import Member, build_library, shape_of
from superlearner_core.learners.presets import PRESETS, preset_specs
from superlearner_core.learners.specs import Spec, parse_spec


class _SuperLearner(BaseEstimator):
    def __init__(
        self,
        learners: str | Sequence[Any] = "standard",
        *,
        metalearner: str = "convex",
        loss: str = "squared",
        folds: int = 10,
        random_state: Any = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.learners = learners
        self.metalearner = metalearner
        self.loss = loss
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with the same value in `groups`, such as one patient's, stay in one fold at every depth."""
        self._coded = _columns_to_code(X)
        x, y = validate_data(self, self._as_numbers(X), y, dtype=float, ensure_all_finite="allow-nan")
        outcome, y = self._outcome(y)
        data = self._observations(x, y, len(outcome.classes), sample_weight, groups)
        seed = self.random_state
        seed = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1))
        settings = Settings.of(
            outcome=outcome.name, folds=self.folds, metalearner=self.metalearner, loss=self.loss, seed=seed
        )
        if outcome.kind not in METALEARNERS[settings.metalearner].kinds:
            raise InputError(f"The metalearner {self.metalearner} does not suit a {outcome.kind} outcome.")

        plan = _plan(data, settings.folds or 10, seed)
        members = build_library(_specs(self.learners, data), shape_of(data), settings.loss)
        stack, members = _fitted(plan, members, Engine(jobs=self.n_jobs))
        weighing = stack.weigh(members, plan.final, settings.metalearner, settings.loss, settings.cost_ratio)
        self.learners_ = {member.name: stack.final(member)[0] for member in members}
        self.weights_, self.risks_ = weighing.shares, weighing.risks
        self._model = Model(outcome, (), self.learners_, self.weights_)
        return self

    def _outcome(self, y: Any) -> tuple[Outcome, Floats]:
        raise NotImplementedError

    def _predicted(self, X: Any) -> Floats:
        check_is_fitted(self, "weights_")
        x = validate_data(self, self._as_numbers(X), reset=False, dtype=float, ensure_all_finite="allow-nan")
        return self._model.predict_matrix(x)

    def _as_numbers(self, X: Any) -> Any:
        """With categories as their codes and dates as days."""
        if not self._coded:
            return X
        if not isinstance(X, pd.DataFrame) or max(self._coded) >= X.shape[1]:
            raise InputError("The estimator was fitted to a data frame. Give it one with the same columns.")
        columns = list(self._coded.values())
        frame, mismatches = conform(_table_of(X, list(self._coded)), columns)
        for mismatch in mismatches:
            warnings.warn(mismatch.message, stacklevel=4)
        X = X.copy(deep=False)
        for position, codes in zip(self._coded, predictor_matrix(frame, columns).T, strict=True):
            X.isetitem(position, codes)
        return X

    def _observations(self, x: Floats, y: Floats, classes: int, weights: Any, groups: Any) -> Observations:
        weights = np.ones(len(y)) if weights is None else weights
        weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
        if weights.shape != y.shape or (weights < 0).any() or not weights.any():
            raise InputError("sample_weight needs one weight for each row: none negative, and not all zero.")
        groups = np.arange(len(y)) if groups is None else column_or_1d(groups)
        check_consistent_length(y, groups)
        kept = weights > 0
        patients = pd.factorize(groups[kept])[0]
        if patients.min() < 0:
            raise InputError("groups has missing values. Give every row its patient's ID.")
        patients = merge_copies(patients, pd.DataFrame(x[kept]))
        if patients.max() < 1:
            raise InputError("Cross-validation needs more than 1 sample, and more than 1 group.")
        levels, ordered = np.zeros(x.shape[1], int), np.zeros(x.shape[1], bool)
        for position, column in self._coded.items():
            levels[position], ordered[position] = len(column.levels), column.ordered
        weights = weights[kept] / weights[kept].mean()
        return Observations(x[kept], levels, ordered, y[kept], classes, weights, patients)


class SuperLearnerClassifier(ClassifierMixin, _SuperLearner):
    """A weighted average of classifiers, with the weights chosen by cross-validation.

    `learners` is a preset's name, or a list of specs, scikit-learn classifiers and (name, classifier) pairs.
    After `fit`, `weights_` and `risks_` have an entry for each of `learners_`. See docs/python.md.

    >>> model = SuperLearnerClassifier(["logistic", "forest:trees=200", GaussianNB()])  # doctest: +SKIP
    >>> model.fit(X, y, groups=patient_ids).predict_proba(new_X)  # doctest: +SKIP
    """

    def predict_proba(self, X: Any) -> Floats:
        predicted = self._predicted(X)
        return predicted if predicted.ndim > 1 else np.column_stack([1 - predicted, predicted])

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _outcome(self, y: Any) -> tuple[Outcome, Floats]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to predict.")
        classes = tuple(map(str, self.classes_))
        return Outcome("y", "binary" if len(classes) == 2 else "multiclass", classes), codes.astype(float)


class SuperLearnerRegressor(RegressorMixin, _SuperLearner):
    """A weighted average of regressors. Its parameters and attributes are those of `SuperLearnerClassifier`.

    >>> SuperLearnerRegressor(["linear", "gam", SVR()]).fit(X, y).predict(new_X)  # doctest: +SKIP
    """

    def predict(self, X: Any) -> Floats:
        return self._predicted(X)

    def _outcome(self, y: Any) -> tuple[Outcome, Floats]:
        return Outcome("y", "continuous"), check_array(y, ensure_2d=False, dtype=float, input_name="y")


def _columns_to_code(X: Any) -> dict[int, Column]:
    """A data frame's columns of words, categories or dates, by position. Numbers are taken as they are."""
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else ()
    positions = [position for position, dtype in enumerate(dtypes) if dtype.kind in "OM"]
    if not positions:
        return {}
    table = _table_of(X, positions)
    words = [name for name, column in table.columns.items() if column.type in ("id", "text")]
    table = table.with_rules(dict.fromkeys(words, ColumnRule(type="categorical")))
    return {p: column.without_findings() for p, column in zip(positions, table.columns.values(), strict=True)}


def _table_of(frame: pd.DataFrame, positions: list[int]) -> Table:
    return as_table(frame.iloc[:, positions].reset_index(drop=True))


def _specs(learners: str | Sequence[Any], data: Observations) -> list[Spec]:
    if isinstance(learners, str):
        learners = preset_specs(learners, data) if learners in PRESETS else [learners]
    if not isinstance(learners, list | tuple):
        raise InputError("learners must be the name of a preset, or a list of specs and estimators.")
    specs, taken = [], set(CATALOGUE)
    for position, entry in enumerate(learners, 1):
        if isinstance(entry, str):
            specs.append(parse_spec(entry))
            continue
        name, estimator = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
        # The name is all that tells one learner's fits from another's.
        while name in taken:
            name = f"{name}_{position}"
        taken.add(name)
        specs.append(Spec(borrowed_learner(name, estimator, data.classes)))
    return specs


def _plan(data: Observations, folds: int, seed: int) -> Plan:
    """With the folds that `analyze` would draw, so that both give one final model."""
    everyone: Ints = np.arange(len(data))
    dealt = deal_folds(data, everyone, max(2, min(folds, fewest_patients(data, everyone))), (seed, 0))
    return Plan(Splitter(data, folds, seed), seed, Sample.of(np.ones(len(data), int), dealt))


def _fitted(plan: Plan, members: Sequence[Member], engine: Engine) -> tuple[Stack, tuple[Member, ...]]:
    """The fits behind the final weights and model, and the members for which they all worked."""
    needs = {m.name: [*plan.to_weigh(m, plan.final), *plan.to_predict(m, plan.final)] for m in members}
    with engine.fitting(plan.data, [flat(needs)], Progress()) as fitting:
        fitting.wait_for(flat(needs))
    working, failures = [], []
    for member in members:
        fits = map(fitting.fits.__getitem__, needs[member.name])
        if failure := next((fit for fit in fits if isinstance(fit, Failure)), None):
            failures.append(f"{member.label} was dropped: {failure.reason}.")
        else:
            working.append(member)
    if not working:
        raise InputError(f"No learner could be fitted. {' '.join(failures)}")
    for message in failures:
        warnings.warn(message, FitFailedWarning, stacklevel=3)
    for member in working:
        if not member.learner.takes_weights and np.ptp(plan.data.weights) > 0:
            message = f"{member.label} cannot use weights: it was fitted without, and judged with them."
            warnings.warn(message, stacklevel=3)
    return Stack(plan, fitting.fits), tuple(working)
