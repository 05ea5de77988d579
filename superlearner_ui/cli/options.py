"""The flags that commands share, or that stand for a setting. Each is named for its field."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

# For each flag: its type, what stands for its value in the help, and the help.
Flags = Mapping[str, tuple[Any, str | None, str]]
Several = list[str]

ROLES: Flags = {
    "outcome": (str, "COL", "The column to predict."),
    "event": (Several, "VALUE", "The outcome's value that is the event. Repeat it to join several."),
    "cut": (str, "TEST", "Make the event from a number, as in '>=140'."),
    "competing": (
        Several,
        "V,V",
        "With --time: status values that rule the event out, such as another death.",
    ),
    "censored": (Several, "V,V", "With --time: status values that mean follow-up ended with no event."),
    "kind": (str, "NAME", "binary, continuous, multiclass or survival; else as the column suggests."),
    "time": (str, "COL", "The follow-up time, for an event by a set time."),
    "horizon": (float, "T", "That set time."),
    "predictors": (Several, "A,B", "Else every column but IDs, dates, free text and constants."),
    "exclude": (Several, "A,B", "Columns that are not predictors."),
    "categorical": (Several, "A,B", "Columns whose numbers are codes."),
    "group": (str, "COL", "The patient ID. A patient's rows stay in one fold."),
    "weights": (str, "COL", "Observation weights."),
    "where": (Several, "TEST", "Keep only rows such as 'age>=18' or 'site=North|South'."),
    "complete_cases": (bool, None, "Leave out rows with a missing predictor, instead of filling it in."),
    "drop_duplicates": (bool, None, "Leave out exact copies of a row."),
    "accept": (Several, "COL", "Go on although a check stopped at this column."),
}
LEARNERS: Flags = {
    "learner": (Several, "SPEC", "As in logistic or forest:trees=1000,mtry=4. Repeat it for each learner."),
    "preset": (str, "NAME", "quick, standard (the default), thorough or classic."),
    "metalearner": (str, "NAME", "convex (the default), nnls, log_likelihood, auc, discrete or cost."),
    "cost_ratio": (float, "N", "How many false alarms are as bad as one missed case."),
    "loss": (str, "NAME", "squared (the default), absolute or log_loss."),
    "cutoff": (str, "RULE", "As in 0.3, youden, equal_errors, accuracy, cost=4 or sensitivity=0.9."),
    "long_run": (bool, None, "Allow a run that is expected to take hours."),
}
VALIDATION: Flags = {
    "scheme": (
        str,
        "NAME",
        "nested (the default), repeated, split, site, holdout, leave_one_out, bootstrap or bootstrap632.",
    ),
    "folds": (int, "N", "Else 10, or 5 on large tables."),
    "fold_column": (str, "COL", "The column that gives the folds, the sites or the test set."),
    "repeats": (int, "N", "For repeated, holdout and the bootstraps."),
    "test_fraction": (float, "SHARE", "For split and holdout; else 0.5."),
    "test_values": (Several, "A,B", "For a split by column: the values that are tested on."),
    "test_from": (str, "VALUE", "For a split by column: test from this number or date up."),
    "seed": (int, "N", "Else 1."),
    "fold_seed": (int, "N", "A seed for the folds alone."),
}
FITTING = {"Variables": ROLES, "Learners": LEARNERS, "Validation": VALIDATION}
READ_OPTIONS: Flags = {
    "sheet": (str, "NAME", "The workbook's sheet."),
    "encoding": (str, "NAME", "Such as utf-8, cp1251 or shift_jis."),
    "separator": (str, "CHAR", "One character, or comma, semicolon, tab, bar or space."),
    "quote": (str, "CHAR", "The mark around text; empty if there is none."),
    "decimal": (str, "CHAR", "The decimal mark: . or ,"),
    "date_order": (str, "ORDER", "day-first or month-first."),
    "header_row": (int, "N", "The row with the column names, counted from 1; 0 if there is none."),
    "first_row": (int, "N", "The first row of data."),
    "footer_rows": (int, "N", "How many rows to leave out at the end."),
    "row_names": (bool, None, "Each row starts with a name that has no heading, as R writes it."),
    "swapped_dates": (
        str,
        "ACTION",
        "repair or keep: date cells whose day and month Excel may have swapped.",
    ),
    "pad_short_rows": (bool, None, "Read a row that ends early as missing its last values."),
}
READING = {"Reading the file": READ_OPTIONS}
COLUMN_RULES: Flags = {
    "missing": (Several, "CODE", "A value that means missing: in every column (-9), or in one (chol=-9)."),
    "type": (Several, "COL=TYPE", "numeric, binary, categorical, date, id or text."),
    "order": (Several, "COL=A|B|C", "A category's levels, from lowest to highest."),
    "blank_is_zero": (Several, "A,B", "Columns in which an empty cell means zero."),
    "verbatim": (Several, "A,B", "Columns in which no code for missing and no checkbox is inferred."),
    "yes_code": (
        Several,
        "COL=CODE",
        "In a column that mixes 1 and 2 with yes and no, the code that means yes.",
    ),
}
COLUMNS = {"Correcting columns": COLUMN_RULES}


def with_options[Command: Callable[..., None]](*groups: Mapping[str, Flags]) -> Callable[[Command], Command]:
    """Adds flags to a command, which receives them in its `**` parameter; None where one was not given."""

    def add(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = list(signature.parameters.values())[:-1]
        for panel, flags in (pair for group in groups for pair in group.items()):
            for name, (kind, value, about) in flags.items():
                option = typer.Option(
                    f"--{name.replace('_', '-')}", metavar=value, help=about, rich_help_panel=panel
                )
                annotation = command.__annotations__[name] = Annotated[kind | None, option]
                parameters.append(
                    inspect.Parameter(
                        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                    )
                )
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return command

    return add


def given_of(flags: Flags, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in flags if given.get(name) is not None}
