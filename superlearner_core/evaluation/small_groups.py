"""Tables for a file that is passed around, in which no line describes a handful of patients."""

from dataclasses import replace

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.cohort import baseline_table, missingness, outcome_groups
from superlearner_core.data.table import Column
from superlearner_core.data.task import Task
from superlearner_core.ensemble.results import Results
from superlearner_core.evaluation.equation import Equation, Term, plain_equation
from superlearner_core.evaluation.identifying_values import is_identifying_rule_value
from superlearner_core.evaluation.odds_ratios import effects_table
from superlearner_core.learners.encoding import POOLED
from superlearner_core.metrics.estimates import Estimate

# A level, site or outcome group with fewer patients than this is not described.
FEWEST_SHOWN = 5
WITHHELD = "withheld"
FEW_IN_TERM = (
    f"A term that sets fewer than {FEWEST_SHOWN} patients apart is withheld: it would tell their outcomes."
)


def shareable_baseline(task: Task) -> pd.DataFrame:
    """Rare levels are pooled. A summary of few patients is withheld, with the total that would betray it."""
    data, groups = task.data, outcome_groups(task)
    table = baseline_table(_with_rare_levels_pooled(task))
    recorded = ~np.isnan(data.x)
    for label, rows in groups.items():
        names = np.array(task.names)[are_few(data.patients[rows], recorded[rows])]
        # The first line counts the rows, and belongs to no predictor.
        lines = table["Predictor"].isin(names) & (table.index > 0)
        table.loc[lines, ["All", label]] = WITHHELD
        # Censored rows have no part in the standardised difference.
        if data.known[rows].any():
            table.loc[lines, table.columns[-1]] = np.nan
    return table


def shareable_missingness(task: Task) -> pd.DataFrame:
    """Without the column of any outcome group that has few patients."""
    table, groups = missingness(task), outcome_groups(task).values()
    by_group = zip(table.columns[-len(groups) :], groups, strict=True)
    return table.drop(columns=[name for name, rows in by_group if are_few(task.data.patients, rows)])


def shareable_effects(results: Results) -> pd.DataFrame:
    effects, (few, _) = effects_table(results), _terms_of_few(results, plain_equation(results))
    lines = few[effects["term"].to_numpy()]
    effects.loc[lines, "comparison"] = WITHHELD
    effects.loc[lines, ["effect", "per_unit"]] = Estimate.undefined(FEW_IN_TERM)
    return effects


def shareable_equation(results: Results) -> Equation:
    """Rare levels are not named. A withheld term joins the intercept at its usual value.

    So the equation stays exact for all other patients, and the intercept is never that of the few.
    """
    equation = plain_equation(results)
    few, usual = _terms_of_few(results, equation)
    terms = list(equation.terms)
    for position in np.flatnonzero(equation.fit.encoding.role == POOLED):
        terms[position] = replace(terms[position], entered="1 if a rare level, otherwise 0")
    for position in np.flatnonzero(few):
        terms[position] = Term(terms[position].predictor, WITHHELD, WITHHELD, np.nan)
    intercept, slopes = equation.coefficients[0], equation.coefficients[1:]
    coefficients = np.vstack([intercept + usual[few] @ slopes[few], np.where(few[:, None], np.nan, slopes)])
    return replace(equation, terms=terms, coefficients=coefficients)


def without_ids(task: Task, text: str) -> str:
    """`text` without the identifying values of `where` rules, such as the name of a patient who withdrew."""
    # The longest first, since one rule may be the start of another.
    for rule in sorted(task.roles.where, key=lambda rule: -len(str(rule))):
        if str(rule) in text:
            shown = [f"({WITHHELD})" if is_identifying_rule_value(task, rule, v) else v for v in rule.values]
            redacted = rule.model_copy(update={"values": tuple(dict.fromkeys(shown))})
            text = text.replace(str(rule), str(redacted))
    return text


def are_few(patients: Ints, among: Bools) -> Bools:
    """Whether the marked rows are those of some patients, but too few. A matrix gets an answer per column."""
    seen = np.zeros((patients.max(initial=0) + 1, *among.shape[1:]), bool)
    rows, *columns = np.nonzero(among)
    seen[patients[rows], *columns] = True
    counts = seen.sum(axis=0)
    return np.asarray((counts > 0) & (counts < FEWEST_SHOWN))


def _terms_of_few(results: Results, equation: Equation) -> tuple[Bools, Floats]:
    """Whether only a few of the fitted patients differ from each term's usual value, and that value."""
    data, encoding = results.task.data, equation.fit.encoding
    rows = results.fitted_rows
    columns = encoding.transform(data.x[rows])
    usual = np.quantile(columns, 0.5, axis=0, method="lower")
    return are_few(data.patients[rows], columns != usual), usual * encoding.scale + encoding.centre


def _with_rare_levels_pooled(task: Task) -> Task:
    x, predictors = task.data.x.copy(), list(task.predictors)
    for position, column in enumerate(task.predictors):
        if column.levels:
            predictors[position], x[:, position] = _pooled(column, x[:, position], task.data.patients)
    return replace(task, predictors=tuple(predictors), data=replace(task.data, x=x))


def _pooled(column: Column, cells: Floats, patients: Ints) -> tuple[Column, Floats]:
    """The pool is a new last level. If it is itself too small, the smallest other level joins it."""
    sizes = pd.Series(patients).groupby(cells).nunique()
    common = sizes[sizes >= FEWEST_SHOWN]
    in_pool, label = np.isin(cells, sizes.index.difference(common.index)), "rare levels"
    if not in_pool.any():
        return column, cells
    if are_few(patients, in_pool) and len(common):
        smallest = int(common.idxmin())
        in_pool, label = in_pool | (cells == smallest), f"{column.levels[smallest]} or a rare level"
    pooled = column.model_copy(update={"levels": (*column.levels, label)})
    return pooled, np.where(in_pool, len(column.levels), cells)
