"""Odds ratios, the plain model's equation and penalised coefficients, as sentences and sheets."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

from superlearner_core.data.columns.spelling import counted
from superlearner_core.ensemble.results import PENALISED, PLAIN, Results
from superlearner_core.errors import InputError, joined, quoted
from superlearner_core.evaluation.equation import plain_equation, plain_number
from superlearner_core.evaluation.odds_ratios import get_imputation_plan, is_robust
from superlearner_core.evaluation.refits import PenaltyPath
from superlearner_core.evaluation.small_groups import FEW_IN_TERM, shareable_equation
from superlearner_core.metrics.estimates import Estimate
from superlearner_core.reporting.findings import lower_first
from superlearner_core.reporting.numbers import Format, in_a_sentence, ratio, significant
from superlearner_core.reporting.sheets import Heading, Sheet


def effect_name(results: Results) -> str:
    if results.outcome.kind == "continuous":
        return "Coefficient"
    return "Odds ratio" if results.outcome.has_event else "Relative risk ratio"


def effects_sentence(results: Results, effects: pd.DataFrame) -> str:
    """`effects` is `effects_table(results)`."""
    model, name = lower_first(results.labels[PLAIN]), lower_first(effect_name(results))
    clarity = effect_clarity(results, effects)
    if not (clarity > 0).any():
        return f"Plain {model} gives no {name}s with intervals here. {effects['effect'].iloc[0].reason}"
    top, none = effects.iloc[int(clarity.argmax())], 1 if results.outcome.classes else 0
    if top["effect"].low <= none <= top["effect"].high:
        return f"In plain {model}, no {name}'s interval excludes {none}."
    # The clearest of many must pass Bonferroni's bar, or noise would usually supply one.
    tried = np.count_nonzero(clarity)
    needed = NormalDist().inv_cdf(1 - 0.025 / tried)
    of_class = f' for "{top["class"]}" of' if results.outcome.kind == "multiclass" else ""
    doubt = f" Among {tried:,}, that may be chance." if tried > 1 and clarity.max() < needed else ""
    imputed = " after multiple imputation" if get_imputation_plan(results) else ""
    return (
        f'In plain {model}{imputed}, the clearest association is with "{top["predictor"]}" '
        f"({top['comparison']}): "
        f"{name}{of_class} {in_a_sentence(top['effect'], effect_format(results))}.{doubt}"
    )


def effects_sheet(results: Results, effects: pd.DataFrame) -> Sheet:
    name, form, outcome = effect_name(results), effect_format(results), results.outcome
    headings: dict[str, Heading] = {"class": "Class"} if outcome.kind == "multiclass" else {}
    headings |= {"predictor": "Predictor", "comparison": "Comparison", "effect": (name, form)}
    if (effects["step"] != 1).any():
        headings["per_unit"] = (f"{name} per 1 unit", _unit_ratio if outcome.classes else form)
    if outcome.kind == "multiclass":
        note = f"Each class of {outcome.name} is compared with {plain_equation(results).classes[0]}."
    else:
        note = f"Event: {outcome.label}." if outcome.has_event else f"The difference in mean {outcome.name}."
    note += f" From the plain model of {len(results.final_rows):,} rows, adjusted for all other predictors."
    if plan := get_imputation_plan(results):
        note += (
            f" Missing values were imputed {plan.imputation_count} times and the results pooled by Rubin's "
            "rules, assuming that they are missing at random. Report these as the associations; they differ "
            "from the prediction equation, which fills in one value."
        )
    if is_robust(results):
        causes = [
            ("the patient ID", results.task.roles.group),
            ("weights", results.task.roles.weights),
            ("censoring", results.task.roles.time),
        ]
        allowed = joined([cause for cause, used in causes if used])
        note += f" The 95% intervals are robust (sandwich), and allow for {allowed}."
    else:
        note += " Brackets hold 95% intervals."
    note += (
        " The intervals hold only if the predictors were chosen before looking at results. "
        "Association is not cause."
    )
    return Sheet.of(f"{name}s" + " (multiple imputation)" * bool(plan), effects, headings, note)


def describe_imputation(results: Results) -> str:
    """The methods' sentences on how the effects treat missing values; empty if none was imputed."""
    try:
        plan = get_imputation_plan(results)
    except InputError:
        return ""
    if plan is None:
        return ""
    return (
        f"That filling served prediction only. For the {lower_first(effect_name(results))}s, missing "
        f"predictors were multiply imputed by chained equations ({plan.imputation_count} imputations "
        f"of {counted(plan.cycle_count, 'cycle')}), assuming that they are missing at random. Each "
        f"imputation model held the outcome and up to {counted(plan.max_columns, 'term')} of the "
        "predictors: linear regression with local residual draws for numbers and ordered levels, and "
        "logistic or multinomial regression for categories. Estimates were pooled by Rubin's rules, with "
        "Barnard-Rubin degrees of freedom."
    )


def equation_sheet(results: Results, shareable: bool = False) -> Sheet:
    """All that a reader needs to work out the plain model's prediction by hand."""
    equation, outcome = (shareable_equation if shareable else plain_equation)(results), results.outcome
    rows = [("Intercept", "1", math.nan), *((t.predictor, t.entered, t.if_missing) for t in equation.terms)]
    frame = pd.DataFrame(rows, columns=["Predictor", "Enter", "If missing, enter"])
    several = outcome.kind == "multiclass"
    headings = [f"Coefficient for {label}" for label in equation.classes[1:]] if several else ["Coefficient"]
    frame[headings] = equation.coefficients
    note = "Multiply each line's entry by its coefficient, and add up to get the score. "
    if several:
        note += (
            f"The score of {equation.classes[0]} is 0. "
            "A class's probability is exp(its score) divided by the sum of exp(score) over all classes."
        )
    elif outcome.has_event:
        note += f"The risk of {outcome.label} is 1 / (1 + exp(−score))."
    else:
        note += f"That is the predicted {outcome.name}."
    note += " This is the plain regression, not the Super Learner."
    if get_imputation_plan(results):
        note += (
            " It is for prediction only: filling in one value for a missing predictor biases the "
            "coefficients as measures of association. For those, read the table from multiple imputation."
        )
    if np.isnan(equation.coefficients).any():
        note += f" {FEW_IN_TERM} Skip its line. The score then holds for everyone but patients like those."
    if shareable and equation.terms != plain_equation(results).terms:
        note += " The dashboard gives the whole equation, and names the rare levels."
    formats: dict[str, Format] = dict.fromkeys(headings, "{:z.7g}".format)
    return Sheet(
        f"Prediction equation of {lower_first(results.labels[PLAIN])}",
        frame,
        formats | {"If missing, enter": plain_number},
        note,
    )


def penalised_sentence(results: Results, path: PenaltyPath) -> str:
    label, sizes = results.labels[path.name], np.abs(path.coefficients[path.chosen]).max(axis=1)
    largest = [path.terms[i] for i in np.argsort(-sizes, kind="stable")[:3] if sizes[i]]
    if not largest:
        return f"{label} shrinks every coefficient to 0."
    kept = f"{np.count_nonzero(sizes):,} of {counted(len(sizes), 'term')}"
    across = ", over all classes," * bool(path.classes)
    return f"{label} keeps {kept}, with most weight{across} on {quoted(largest)}."


def penalised_sheet(results: Results, path: PenaltyPath) -> Sheet:
    chosen = path.coefficients[path.chosen]
    sizes = np.abs(chosen).max(axis=1)
    kept = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    headings = [f"Coefficient for {label}" for label in path.classes] or ["Standardised coefficient"]
    frame = pd.DataFrame(chosen[kept], columns=headings)
    frame.insert(0, "Term", [path.terms[position] for position in kept])
    scale = f"the log odds of {results.outcome.label}" if results.outcome.has_event else results.outcome.name
    scale = "the class's score" if path.classes else scale
    note = (
        f"The change in {scale} for one standard deviation of the term, "
        f"at penalty {path.penalties[path.chosen]:g}. Terms shrunk to 0 are not listed. "
        "There are no intervals or p-values: after shrinkage and selection the usual ones are wrong."
    )
    if path.name == PENALISED:
        note += (
            " The library has no penalised model, so this is the lasso that every run fits for comparison."
        )
    return Sheet(f"Standardised coefficients: {results.labels[path.name]}", frame, note=note)


def effect_format(results: Results) -> Format:
    return _ratio if results.outcome.classes else significant


def effect_clarity(results: Results, effects: pd.DataFrame) -> np.ndarray:
    """Each effect's distance from none, in standard errors; 0 where it has no interval."""

    def clarity(effect: Estimate) -> float:
        if not 0 < effect.se < math.inf:
            return 0.0
        if results.outcome.classes:
            return abs(math.log(effect.value)) / (effect.se / effect.value)
        return abs(effect.value) / effect.se

    return np.array([clarity(effect) for effect in effects["effect"]])


def _ratio(value: float) -> str:
    if not 1e-3 <= value < 1e6:
        return f"{value:.1e}"
    return ratio(value) if value >= 0.1 else significant(value)


def _unit_ratio(value: float) -> str:
    """One unit may be a tiny step, so a ratio close to 1 gets the decimals that tell it from 1."""
    if 0 < abs(value - 1) < 0.01:
        return f"{value:.{min(8, -math.floor(math.log10(abs(value - 1))))}f}"
    return _ratio(value)
