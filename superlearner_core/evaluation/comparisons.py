"""One model against another on the same patients, and how simple a learner would do."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from superlearner_core.arrays import Floats
from superlearner_core.ensemble.results import NO_PREDICTORS, PENALISED, PLAIN, Scored
from superlearner_core.evaluation.frames import by_model
from superlearner_core.evaluation.performance import losses, risk_difference
from superlearner_core.evaluation.signal import assess_signal
from superlearner_core.learners.specs import spec_of
from superlearner_core.metrics.classes import mean_class_auc_difference
from superlearner_core.metrics.estimates import Estimate, loss_over_folds
from superlearner_core.metrics.roc import auc_difference

# By how much it takes to explain a prediction. Every other learner comes after these.
SIMPLEST_FIRST = (
    {"mean"},
    {"one_rule"},
    {"logistic", "linear"},
    {"lasso", "ridge", "elastic_net", "bayesian", "stepwise", "best_subset", "tree"},
    {"model_average", "interactions", "gam", "hinges", "naive_bayes", "discriminant"},
)


@dataclass(frozen=True)
class Simplest:
    """The learner with the lowest risk, and the simplest whose risk is within one standard error of that."""

    best: str
    simplest: str
    # The simplest's risk minus the best's.
    difference: Estimate


def rivals(scored: Scored) -> list[str]:
    """The models to compare with: the references, then each model that is not one of them again."""
    references = [name for name in (PLAIN, PENALISED, NO_PREDICTORS) if name in scored.references]
    labels = {scored.labels[name] for name in references}
    return references + [name for name in scored.predictions if scored.labels[name] not in labels]


def uses_no_predictors(name: str) -> bool:
    return name in (NO_PREDICTORS, "mean")


def differences(scored: Scored, name: str, reference: str) -> dict[str, Estimate]:
    """A model's `risk`, and for classes its `auc`, minus the reference's."""
    found = {"risk": risk_difference(scored, name, reference)}
    if scored.outcome.classes:
        area = auc_difference if scored.outcome.has_event else mean_class_auc_difference
        found["auc"] = area(scored.held_out, _ranking(scored, name), _ranking(scored, reference))
    return found


def comparison_table(scored: Scored, reference: str) -> pd.DataFrame:
    """Every other model against one."""
    others = [name for name in scored.predictions if scored.labels[name] != scored.labels[reference]]
    return by_model({name: differences(scored, name, reference) for name in others})


def simplest_learner(scored: Scored) -> Simplest:
    """Breiman's one-standard-error rule, with the plain standard error of the best learner's risk.

    The mean is no candidate once the best learner is shown to beat it.
    """
    risks = {name: loss_over_folds(scored.held_out, losses(scored, name)).mean for name in scored.learners}
    best = min(risks, key=lambda name: risks[name].value)
    limit = risks[best].value + risks[best].se
    close = [name for name, risk in risks.items() if name == best or risk.value <= limit]
    if any(map(uses_no_predictors, close)) and assess_signal(scored, best).beats_no_predictors:
        close = [name for name in close if not uses_no_predictors(name)]
    simplest = min(close, key=lambda name: (_complexity(name), risks[name].value))
    return Simplest(best, simplest, risk_difference(scored, simplest, best))


def _ranking(scored: Scored, name: str) -> Floats:
    """No predictors rank nobody. Pooled over folds they seem to rank backwards, which flatters any rival."""
    predicted = scored.predicted(name)
    return np.zeros_like(predicted) if uses_no_predictors(name) else predicted


def _complexity(name: str) -> int:
    learner = spec_of(name).learner.name
    return next((rank for rank, names in enumerate(SIMPLEST_FIRST) if learner in names), len(SIMPLEST_FIRST))
