"""Ready-made libraries. They adapt to the table's size, never to what predicts the outcome.

docs/presets.md gives the rule and its evidence, and benchmarks/presets.py measures it.
"""

from dataclasses import dataclass

import numpy as np

from superlearner_core.data.observations import Observations
from superlearner_core.data.samples import fewest_patients
from superlearner_core.errors import InputError
from superlearner_core.learners.declaration import Shape
from superlearner_core.learners.leaf_size import MIN_LEAF_PATIENTS
from superlearner_core.learners.library import build_library, shape_of
from superlearner_core.learners.specs import parse_spec

PRESETS = {
    "quick": "Regression, the lasso, a small forest and boosting: a first look, several times faster.",
    "standard": "Regressions, curves, a forest, boosting and a small network, sized to your table.",
    "thorough": "The standard set with more regressions, extra trees and tuned boosting; much slower.",
    "classic": "Logistic regression, two forests, two boosted models and a support vector machine.",
}
# A tree draws at most this many rows, and a fit that sees more cells than this is not repeated for tuning.
_MOST_DRAWN, _MOST_CELLS_TUNED = 15_000, 150_000


def preset_specs(name: str, data: Observations) -> list[str]:
    size = _Size(shape_of(data), fewest_patients(data, np.arange(len(data))))
    if name == "classic":
        # A fixed set: a learner of it that cannot run is refused aloud, not left out.
        return _classic(size)
    specs = {"quick": _quick, "standard": _standard, "thorough": _thorough}[name](size)
    return [spec for spec in dict.fromkeys(specs) if _can_run(spec, size.shape)]


@dataclass(frozen=True)
class _Size:
    """All that a preset knows of a table."""

    shape: Shape
    # Patients with the rarest outcome; for a number, all patients.
    events: int

    @property
    def small(self) -> bool:
        return self.shape.rows < 1_000 or self.events < 100

    @property
    def wide(self) -> bool:
        return self.shape.columns > 100

    @property
    def plain(self) -> str:
        return "logistic" if self.shape.classes else "linear"


def _quick(size: _Size) -> list[str]:
    boosting = "boosting:trees=100,shrinkage=0.07" + _column_share(size, 0.6)
    return [_regression(size), "lasso", _forest("forest", size, 100), boosting]


def _standard(size: _Size, trees: int = 400) -> list[str]:
    penalised = ["lasso"] if size.small or size.wide or size.events < 20 * size.shape.columns else []
    forest = _forest("forest", size, trees)
    return [_regression(size), *penalised, _curves(size), forest, *_boosted(size), _network(size)]


def _thorough(size: _Size) -> list[str]:
    tunable = size.shape.rows * size.shape.columns <= _MOST_CELLS_TUNED and not size.wide
    return [
        *_standard(size, trees=1_000),
        "ridge",
        "elastic_net",
        *(["gam"] if tunable else []),
        _forest("extra_trees", size, 500) + f",mtry={max(1, min(size.shape.columns // 2, 100))}",
        "boosting:depth=1/4" + _column_share(size, 0.7),
    ]


def _classic(size: _Size) -> list[str]:
    boosting = ["boosting:shrinkage=0.01,depth=2", "boosting:shrinkage=0.001,depth=2"]
    return [size.plain, "forest", "forest:mtry=tune", *boosting, "svm"]


def _regression(size: _Size) -> str:
    if size.events >= 5 * size.shape.columns:
        return size.plain
    return "ridge" if size.wide or size.shape.classes > 2 else "bayesian"


def _curves(size: _Size) -> str:
    rows, columns = size.shape.rows, size.shape.columns
    if rows * columns * size.shape.outputs > _MOST_CELLS_TUNED and not size.wide:
        # With this many rows the penalty hardly matters, so it is set, not tuned.
        return f"gam:df=4,penalty={(6 + columns) / rows:.2g}"
    screener = ",screen=univariate,keep=30" if size.wide else ""
    knots = ",knots=1" if columns * size.shape.outputs > 50 else ""
    return "hinges:mixing=0.3" + knots + screener


def _boosted(size: _Size) -> list[str]:
    if size.small:
        return [
            "boosting:trees=100,shrinkage=0.04,depth=2" + _column_share(size, 0.5),
            "boosting:trees=300,shrinkage=0.03,depth=3,min_leaf=5" + _column_share(size, 1.0),
        ]
    shrinkage, rounds = (0.04, 40) if size.events < 3_000 else (0.07, 80)
    return [
        f"boosting:trees=200,shrinkage={shrinkage},depth=5,subsample=0.7" + _column_share(size, 0.7),
        f"model_trees:trees={rounds},depth=3" + _column_share(size, 1.0),
    ]


def _network(size: _Size) -> str:
    if size.small:
        return f"network:decay={2 if size.shape.classes else 4},iterations=40"
    return "network:units=16,iterations=100"


def _forest(name: str, size: _Size, trees: int) -> str:
    rows, leaf = size.shape.rows, f"min_leaf={MIN_LEAF_PATIENTS}"
    if rows <= _MOST_DRAWN:
        return f"{name}:trees={trees if rows < 3_000 else trees * 3 // 4},{leaf}"
    return f"{name}:trees={max(50, trees // 3)},{leaf},subsample={max(0.01, _MOST_DRAWN / rows):.2g}"


def _column_share(size: _Size, share: float) -> str:
    """On a wide table, each tree sees about 100 columns."""
    share = max(0.01, min(share, 100 / size.shape.columns))
    return f",column_share={share:.2g}" if share < 1 else ""


def _can_run(spec: str, shape: Shape) -> bool:
    parsed = parse_spec(spec)
    try:
        build_library([parsed], shape, "squared")
    except InputError:
        return False
    return True
