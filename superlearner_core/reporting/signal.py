"""The test behind the verdict, in sentences."""

from superlearner_core.evaluation.signal import SIGNIFICANCE_LEVEL, Signal


def describe_rank_test(signal: Signal) -> str:
    """Return the test's result with its p-value."""
    if signal.has_too_few_patients:
        return "Too few patients were tested to say whether it ranks them better than chance."
    result = f"one-sided {format_p_value(signal.p_value)}"
    if signal.ranks_above_chance:
        return f"It ranks patients better than chance ({result})."
    if signal.p_value < SIGNIFICANCE_LEVEL:
        return "It is not shown to rank patients better than chance: the AUC's interval reaches 0.5."
    return f"It is not shown to rank patients better than chance ({result}, not below {SIGNIFICANCE_LEVEL})."


def explain_risk_interval(signal: Signal) -> str:
    """Return why the interval of the risk difference seems to disagree with the test; "" if it agrees."""
    is_clearly_lower = signal.risk_difference.high < 0
    if signal.beats_no_predictors and not is_clearly_lower:
        return "That test is more sensitive than the difference in error, whose size is still uncertain."
    if is_clearly_lower and not (signal.is_shown or signal.has_too_few_patients):
        return (
            "Its lower error may come only from a better average for each site or fold, "
            "and not from telling the patients there apart."
        )
    return ""


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"
