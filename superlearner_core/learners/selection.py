"""Regression on chosen predictors: stepwise, best subsets, and averaging over subsets."""

from collections.abc import Callable

import numpy as np

from superlearner_core.arrays import Floats, Ints
from superlearner_core.learners.declaration import (
    Fitted,
    Learner,
    Parameter,
    Shape,
    Training,
    Values,
    at_most,
)
from superlearner_core.learners.forms import Chain, Linear
from superlearner_core.learners.subsets import Subset, SubsetSearch

_MOST_PREDICTORS, _MOST_STEPWISE_COLUMNS = 20, 200
_SHORTLIST, _MOST_AVERAGED = 3, 100


def fit_stepwise(training: Training, values: Values) -> Fitted:
    from scipy.special import chdtri

    search, direction = SubsetSearch(training), values["direction"]
    prices: dict[str, Callable[[int], float]] = {
        "aic": lambda columns: 2.0 * columns,
        "bic": lambda columns: np.log(len(training.y)) * columns,
        "p": lambda columns: chdtri(columns, values["level"]),
    }
    price = [prices[values["criterion"]](len(columns)) for columns in search.groups]
    current = search.fit(frozenset(range(len(price)) if direction == "backward" else ()))
    visited = {current.subset}

    def cost(subset: Subset, deviance: float) -> float:
        return deviance + sum(price[group] for group in subset)

    while True:
        moves = search.neighbours(current, add=direction != "backward", drop=direction != "forward")
        leaders = sorted(moves.keys() - visited, key=lambda s: (cost(s, moves[s]), sorted(s)))[:_SHORTLIST]
        best = min([current, *map(search.fit, leaders)], key=lambda model: cost(model.subset, model.deviance))
        if best is current:
            return Fitted.of_forms([current.form], current.notes)
        visited.add((current := best).subset)


def fit_best_subset(training: Training, values: Values) -> Fitted:
    search = SubsetSearch(training)
    deviances = search.every_subset()
    sizes, path = np.bitwise_count(np.arange(len(deviances))), []
    for size in values["size"]:
        codes = np.flatnonzero(sizes == min(size, len(search.groups)))
        leaders = search.fit_all(codes[_lowest(deviances[codes], _SHORTLIST)])
        path.append(min(leaders, key=lambda model: model.deviance))
    return Fitted.of_forms([model.form for model in path], path[0].notes)


def fit_model_average(training: Training, values: Values) -> Fitted:
    search, price = SubsetSearch(training), np.log(len(training.y))
    widths = np.zeros(1)
    for columns in search.groups:
        widths = np.concatenate([widths, widths + len(columns)])
    rough, window = search.every_subset() + price * widths, 2 * np.log(values["window"])
    codes = _lowest(rough, _MOST_AVERAGED)
    # The margin allows for the approximation.
    codes = codes[rough[codes] <= rough.min() + window + 4]
    models = search.fit_all(codes)
    bic = np.array([model.deviance for model in models]) + price * widths[codes]
    kept = np.flatnonzero(bic <= bic.min() + window)
    shares = np.exp((bic.min() - bic[kept]) / 2)[:, None]
    shares /= shares.sum()
    coefficients = np.hstack([models[position].form.coefficients for position in kept])
    intercepts = np.concatenate([models[position].form.intercepts for position in kept])
    if not training.classes:
        return Fitted.of_forms([Linear(coefficients @ shares, intercepts @ shares, "identity")])
    average = Chain((Linear(coefficients, intercepts, "sigmoid"), Linear(shares, np.zeros(1), "identity")))
    return Fitted.of_forms([average], models[bic.argmin()].notes)


def _lowest(values: Floats, count: int) -> Ints:
    return np.argpartition(values, min(count, len(values)) - 1)[:count]


def _fit_seconds(shape: Shape) -> float:
    return (3e-4 + shape.rows * (1e-7 + 3e-9 * shape.columns)) * (2 if shape.classes else 1)


def _subset_seconds(shape: Shape, fits: int) -> float:
    return 1e-7 * 2 ** min(shape.sources, _MOST_PREDICTORS) + fits * _fit_seconds(shape)


def _too_many_subsets(shape: Shape, values: Values) -> str | None:
    if shape.sources > _MOST_PREDICTORS:
        return (
            f"{shape.sources} predictors have too many subsets to try, and the limit is {_MOST_PREDICTORS}. "
            "Use the lasso or stepwise regression, or a screener"
        )
    return _too_wide(shape, values)


_too_wide = at_most(columns=_MOST_STEPWISE_COLUMNS, instead="the lasso, or a screener")

LEARNERS = (
    Learner(
        "stepwise",
        "Stepwise regression",
        "Regression",
        "Adds or drops one predictor at a time; familiar and short, but seldom as accurate as the lasso.",
        fit_stepwise,
        lambda shape, values: (2 + shape.sources) * (_fit_seconds(shape) + 1e-5 * shape.columns),
        (
            Parameter(
                "direction",
                "Direction",
                "Forward starts with no predictors and backward with all. Both starts with none, and may "
                "drop one again.",
                "both",
                choices=("forward", "both", "backward"),
            ),
            Parameter(
                "criterion",
                "Criterion",
                "What a predictor must improve: BIC, a likelihood-ratio test's p-value, or AIC.",
                "aic",
                choices=("bic", "p", "aic"),
            ),
            Parameter(
                "level",
                "Significance level",
                "The p-value below which a predictor enters or stays.",
                0.05,
                0.0001,
                0.5,
                grid=(0.01, 0.05, 0.1, 0.2),
                only_with=("criterion", ("p",)),
            ),
        ),
        targets=("binary", "continuous"),
        scaled=True,
        objection=_too_wide,
    ),
    Learner(
        "best_subset",
        "Best subset",
        "Regression",
        "Tries every set of predictors of each size; useful when the model must be short.",
        fit_best_subset,
        lambda shape, values: _subset_seconds(shape, _SHORTLIST * len(values["size"])),
        (
            Parameter(
                "size",
                "Predictors in the model",
                "A category counts as one.",
                low=1,
                high=_MOST_PREDICTORS,
                grid=lambda shape: range(1, min(shape.sources, _MOST_PREDICTORS) + 1),
                tuned=True,
                path=True,
            ),
        ),
        targets=("binary", "continuous"),
        scaled=True,
        objection=_too_many_subsets,
    ),
    Learner(
        "model_average",
        "Bayesian model averaging",
        "Regression",
        "Averages the regressions on all plausible sets of predictors, by BIC; steadier than choosing one.",
        fit_model_average,
        lambda shape, values: _subset_seconds(shape, min(2**shape.sources, 30)),
        (
            Parameter(
                "window",
                "Occam's window",
                "A model is left out if the best is this many times as probable. "
                f"At most {_MOST_AVERAGED} are averaged.",
                20.0,
                1.0,
                1000.0,
                grid=(5.0, 20.0, 100.0),
            ),
        ),
        targets=("binary", "continuous"),
        scaled=True,
        objection=_too_many_subsets,
    ),
)
