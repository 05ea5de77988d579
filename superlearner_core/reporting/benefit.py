"""Net benefit at the threshold that the user's cost ratio implies."""

from superlearner_core.ensemble.results import Scored
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.reporting.numbers import cutoff_percent
from superlearner_core.reporting.quality import benefit_sentence


def get_stated_cost_ratio(settings: Settings, cutoff: Cutoff, entered: float | None = None) -> float | None:
    """The cost ratio of the cut-off's rule, else `entered`, else the fit's. None if the user gave none."""
    if cutoff.rule == "cost":
        return cutoff.value
    return entered or (None if settings.cost_ratio == 1 else settings.cost_ratio)


def get_benefit_threshold(cutoff: float, cost_ratio: float | None) -> float:
    """The risk at which net benefit weighs a miss as `cost_ratio` false alarms. Without one, `cutoff`."""
    return cutoff if cost_ratio is None else 1 / (1 + cost_ratio)


def describe_benefit(scored: Scored, name: str, cutoff: float, cost_ratio: float | None) -> str:
    threshold = get_benefit_threshold(cutoff, cost_ratio)
    sentence = benefit_sentence(scored, name, threshold)
    if cost_ratio is None:
        return sentence
    return (
        f"If a miss is as bad as {cost_ratio:g} false alarm{'s' * (cost_ratio != 1)}, the threshold is "
        f"{cutoff_percent(threshold)}. {sentence}"
    )
