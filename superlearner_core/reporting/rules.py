"""A tree's rules and the learners' agreement, as sentences and sheets."""

import pandas as pd

from superlearner_core.data.columns.spelling import counted
from superlearner_core.ensemble.results import Results
from superlearner_core.evaluation.agreement import (
    ALL_WRONG,
    MOST_EXAMINED,
    Agreement,
    agreement_table,
    marks_table,
)
from superlearner_core.evaluation.refits import READABLE_DEPTH
from superlearner_core.evaluation.rules import Node, Rules
from superlearner_core.reporting.numbers import cutoff_percent, decimals, percent, significant
from superlearner_core.reporting.sheets import Heading, Sheet


def tree_sentence(rules: Rules) -> str:
    leaves, first = rules.leaves, rules.nodes[0].asks
    if first is None:
        return "Pruning left no question: no single split of the patients held up on new ones."
    if not rules.held_up:
        return (
            "No tree did better on new patients than asking nothing. The best of them, which asks first "
            f'about "{first}", is shown only as a description of these rows.'
        )
    opening = f'The pruned tree asks first about "{first}", and sorts patients into {len(leaves):,} groups.'
    if len(rules.outcomes) > 1:
        return opening
    top = max(leaves, key=lambda leaf: leaf.mean[0])
    what = f"risk of {rules.outcomes[0]}" if rules.as_shares else f"mean {rules.outcomes[0]}"
    return f"{opening} The {what} is highest, at {node_results(rules, top)[0]}, when {rule_words(top)}."


def tree_sheet(results: Results, rules: Rules, name: str | None) -> Sheet:
    """`name` is the library's tree; None for one that was fitted only to be read."""
    note = "These figures are from the rows that the tree was fitted to, so the extremes are exaggerated."
    if name is None:
        note += (
            f" The library has no decision tree, so one of at most {READABLE_DEPTH} questions in a row was "
            "fitted and pruned by cross-validation. It is not part of the Super Learner."
        )
    return _rules_sheet(f"Rules of {results.labels[name] if name else 'a pruned tree'}", rules, note)


def _rules_sheet(title: str, rules: Rules, note: str) -> Sheet:
    kind = "Share" if len(rules.outcomes) > 1 else "Risk" if rules.as_shares else "Mean"
    headings = [f"{kind}: {outcome}" for outcome in rules.outcomes]
    leaves = sorted(rules.leaves, key=lambda leaf: -leaf.mean[-1])
    frame = pd.DataFrame(
        [(leaf.rows, *leaf.mean, rule_words(leaf)) for leaf in leaves], columns=["Rows", *headings, "Rule"]
    )
    return Sheet(title, frame, dict.fromkeys(headings, percent if rules.as_shares else significant), note)


def rule_words(node: Node) -> str:
    """Brackets keep an "or" from reaching across an "and"."""
    parts = [f"({part})" if " or " in part and len(node.rule) > 1 else part for part in node.rule]
    return " and ".join(parts) or "Everyone"


def node_results(rules: Rules, node: Node) -> list[str]:
    """Its risk or mean; or each class's share, the largest first."""
    if len(rules.outcomes) > 1:
        shares = sorted(zip(node.mean, rules.outcomes, strict=True), key=lambda pair: -pair[0])
        return [f"{percent(share)} {outcome}" for share, outcome in shares]
    return [(percent if rules.as_shares else significant)(float(node.mean[0]))]


def agreement_sentence(results: Results, found: Agreement) -> str:
    table = agreement_table(results, found)
    right, disputed, wrong = table["rows"]
    rows = counted(len(found.rows), "row" if results.task.roles.group else "patient")
    if len(found.learners) == 1:
        sentence = f"Of {rows}, the only learner gets {right:,} right and {wrong:,} wrong."
    else:
        sentence = (
            f"Of {rows}, all learners get {right:,} right and {wrong:,} wrong, and dispute {disputed:,}."
        )
    if results.outcome.has_event and wrong:
        missed, alarms = (int(table[name][ALL_WRONG]) for name in ("class_1", "class_0"))
        sentence += (
            f" The shared errors are {counted(missed, 'missed case')} and {counted(alarms, 'false alarm')}."
        )
    return sentence


def agreement_sheet(results: Results, found: Agreement) -> Sheet:
    outcome, cutoff = results.outcome, found.cutoff
    headings: dict[str, Heading] = {"group": "Learners", "rows": "Rows", "share": ("Share", percent)}
    headings |= {f"class_{code}": f"Truly {label}" for code, label in enumerate(outcome.classes)}
    if found.tolerance is not None:
        note = (
            f"A held-out prediction is right if it is within {found.tolerance:g} of the true {outcome.name}."
        )
    elif not outcome.has_event:
        note = "Each learner calls the likeliest class, from held-out predictions."
    elif cutoff.rule == "fixed":
        risk = cutoff_percent(cutoff.value or 0)
        note = f"Event: {outcome.label}. Each learner calls it from a held-out risk of {risk}."
    else:
        note = (
            f"Event: {outcome.label}. Each learner calls it from its own cut-off, found by the chosen rule."
        )
    if len(found.learners) < len(results.learners):
        note += " The learner with no predictors has no say."
    if results.held_out.weights.std() > 0:
        note += " Shares are weighted; counts are not."
    if len(results.rows) > len(set(results.rows)):
        note += " A row held out several times goes by each learner's usual result."
    if unjudged := len(results.task.rows) - len(found.rows):
        note += f" Not judged, being censored or never held out: {counted(unjudged, 'row')}."
    return Sheet.of("Agreement of the learners", agreement_table(results, found), headings, note)


def marks_sheet(results: Results, found: Agreement) -> Sheet:
    note = "The standardised difference is between the two groups furthest apart: 0.2 is small and 0.8 large."
    if results.held_out.weights.std() > 0:
        note += " Shares are weighted; counts are not."
    if (total := len(results.task.predictors)) > MOST_EXAMINED:
        note += f" Of {total:,} predictors, the {MOST_EXAMINED} that the final fits use most were examined."
    return Sheet(
        "What marks each group", marks_table(results, found), {"Standardised difference": decimals}, note
    )


def agreement_rules_sheet(rules: Rules) -> Sheet:
    note = "This small tree describes these rows. It was not validated, and may not hold for others."
    return _rules_sheet("Where the learners go wrong", rules, note)
