"""Find the training patients in a second table: by ID, by their values, or from the table as a whole."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from superlearner_core.arrays import Bools, Floats, Ints
from superlearner_core.data.columns.spelling import counted, level_key
from superlearner_core.data.task import Task
from superlearner_core.ensemble.results import Results
from superlearner_core.errors import InputError
from superlearner_core.evaluation.validation_answers import (
    Option,
    Question,
    UnansweredQuestions,
    ValidationAnswers,
)
from superlearner_core.metrics.overlap import compute_containment_p_value, compute_overlap_p_value

SAME_ID, SAME_VALUES = "same ID as a training patient", "same values as a training patient"
ALL_TRAINING = "The model was trained on these very rows. Bring a table of other patients."
# The p-value below which matches are not chance. Containment has only an approximate one.
_ALPHA, _CONTAINMENT_ALPHA = 1e-4, 1e-9
# Matches identify single rows only if they are this many times as frequent as chance makes them.
_MIN_MATCH_RATIO = 5
# Equal row order is evidence if consecutive rows differ this many times more than in a sorted table.
_MIN_ORDER_CHANGES = 30
_MAX_BLOCKS, _MAX_OTHER_COLUMNS = 10, 30
_DIFFERENT_PATIENTS = Option("They are different patients", ValidationAnswers(same_patients=False))


def find_training_rows(
    results: Results, second: Task, y: Floats, same_patients: bool | None
) -> dict[str, Bools]:
    """By reason, the rows of `second` that belong to training patients. `y` has the training class codes.

    Raises `InputError` if no row is left, and `UnansweredQuestions` if the data cannot say which are.
    """
    first, rows = results.task, results.final_rows
    training_frame, frame = first.frame.iloc[rows], second.frame
    # Every array of codes below has the training rows, then those of `second`.
    x = _encode_columns(np.r_[first.data.x[rows], second.data.x])
    outcome = _encode_columns(np.r_[_stack_outcome(first, first.data.y)[rows], _stack_outcome(second, y)])
    patients = np.r_[first.data.patients[rows], second.data.patients]
    size, x_keys, row_keys = len(rows), _combine_codes(x), _combine_codes(np.c_[x, outcome])

    same_id, questions = np.zeros(len(y), bool), []
    for name, training_ids, ids in _list_shared_ids(first, second, training_frame, frame):
        is_shared = np.isin(ids, training_ids) & (ids != "")
        is_suggestive = name == first.roles.group or _suggests_identity(training_ids, ids)
        if (is_suggestive and same_patients) or _ids_agree_with_values(training_ids, ids, x_keys):
            same_id |= is_shared
        elif is_suggestive and same_patients is None:
            questions.append((name, ids, is_shared))
    same_values = np.zeros(len(y), bool)
    # A measured outcome is final. A class or a follow-up time may have been updated in a later export.
    extras = [
        _encode_other_columns(first, second, training_frame, frame),
        *[outcome] * (not first.data.classes),
    ]
    for codes in _list_fingerprints(x, extras):
        same_values |= _match_rare_rows(codes, patients, size, ~(same_id | same_values))
    if not (same_id | same_values).any():
        same_values = _subtract_training_table(row_keys[:size], row_keys[size:])
    if second.roles.group:
        same_values = np.isin(second.data.patients, second.data.patients[same_values]) & ~same_id

    kept = ~(same_id | same_values)
    training_counts, all_counts = _count_keys(row_keys[:size], row_keys[size:])
    counts = np.bincount(row_keys[size:][kept], minlength=len(all_counts))
    # What follows compares the rows of both tables that are not yet accounted for.
    training_counts = np.maximum(training_counts - (all_counts - counts), 0)
    if not kept.any() or compute_containment_p_value(counts, training_counts) < _CONTAINMENT_ALPHA:
        raise InputError(ALL_TRAINING)
    for name, ids, is_shared in questions:
        if count := len(set(ids[is_shared & kept])):
            raise UnansweredQuestions([_ask_about_ids(name, count)])
    if same_patients is not False and compute_overlap_p_value(training_counts, counts) < _ALPHA:
        message = (
            "This table seems to hold training patients: its rows repeat the training table's far more "
            "closely than other patients' would. Too many patients look alike to tell which they are. "
            "Remove them from the file, or give both tables an ID column."
        )
        raise UnansweredQuestions([Question(message, (_DIFFERENT_PATIENTS,))])
    return {SAME_ID: same_id, SAME_VALUES: same_values}


def _ask_about_ids(name: str, count: int) -> Question:
    return Question(
        f'This table shares {counted(count, "ID")} in "{name}" with the training patients. They may be the '
        "same patients at other visits, or other patients who were numbered alike.",
        (Option("Same patients: leave them out", ValidationAnswers(same_patients=True)), _DIFFERENT_PATIENTS),
    )


def _list_shared_ids(
    first: Task, second: Task, training_frame: pd.DataFrame, frame: pd.DataFrame
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each ID column in which the tables share values, with its keys in both; "" for a missing ID."""
    for name, second_name in _pair_columns(first, second).items():
        if name != first.roles.group and first.table.columns[name].type != "id":
            continue
        training_ids, ids = _format_keys(training_frame[name]), _format_keys(frame[second_name])
        if set(training_ids) & set(ids) - {""}:
            yield name, training_ids, ids


def _suggests_identity(training_ids: np.ndarray, ids: np.ndarray) -> bool:
    """False for a running number, which every table has, and for a few shared values, as among names."""
    distinct = set(training_ids) - {""}
    numbers = [int(match[1]) for key in distinct if (match := re.search(r"(\d{1,18})\D*$", key))]
    is_counter = len(numbers) == len(distinct) and max(numbers) - min(numbers) < 3 * len(numbers)
    return not is_counter and len(distinct & set(ids)) >= 0.1 * min(len(distinct), len(set(ids)))


def _ids_agree_with_values(training_ids: np.ndarray, ids: np.ndarray, keys: Ints) -> bool:
    """Whether most shared IDs come with a training row's very values, and chance cannot explain that."""
    from scipy.stats import binom

    training_keys, second_keys = keys[: len(training_ids)], keys[len(training_ids) :]
    pairs = set(zip(training_ids, training_keys, strict=True)) & set(zip(ids, second_keys, strict=True))
    agreeing, shared = len({key for key, _ in pairs} - {""}), len(set(training_ids) & set(ids) - {""})
    training_counts, counts = _count_keys(training_keys, second_keys)
    rows_per_id = len(training_ids) / len(set(training_ids)) * len(ids) / len(set(ids))
    chance = min(training_counts @ counts / (len(training_ids) * len(ids)) * rows_per_id, 1.0)
    return bool(2 * agreeing >= shared and binom.sf(agreeing - 1, shared, chance) < _ALPHA)


def _list_fingerprints(x: Ints, extras: list[Ints]) -> Iterator[Ints]:
    """Sets of columns that may identify a row: the predictors `x`, with each of `extras`, and less a few."""
    yield x
    yield from (np.c_[x, extra] for extra in extras if extra.size)
    # Without each block in turn, for a column that was corrected, converted or rounded since.
    if x.shape[1] > 2:
        for block in np.array_split(np.arange(x.shape[1]), min(x.shape[1], _MAX_BLOCKS)):
            yield np.delete(x, block, axis=1)


def _match_rare_rows(codes: Ints, patients: Ints, size: int, candidates: Bools) -> Bools:
    """The `candidates` that equal one of the first `size` rows of `codes`, if few would by chance."""
    from scipy.stats import poisson

    keys = _combine_codes(codes)
    matches = candidates & np.isin(keys[size:], keys[:size])
    if not matches.any():
        return matches
    # A new patient matches a training patient about as often as one training patient matches another.
    training = pd.DataFrame({"key": keys[:size], "patient": patients[:size]}).drop_duplicates()
    twin_count = training["key"].duplicated(keep=False).sum()
    # The twins that independent columns would give. Correlated columns give more, hence the margin.
    independent = size**2 * np.prod([((np.bincount(column) / len(column)) ** 2).sum() for column in codes.T])
    expected = candidates.sum() * max(twin_count + min(1_000 * independent, 2), independent) / len(training)
    count = matches.sum()
    return matches & (count > _MIN_MATCH_RATIO * expected and poisson.sf(count - 1, expected) < _ALPHA)


def _subtract_training_table(training_keys: Ints, keys: Ints) -> Bools:
    """One row for each training row, if `keys` contains them all. Equal rows are interchangeable."""
    training_counts, counts = _count_keys(training_keys, keys)
    size = len(training_keys)
    head = training_keys[: len(keys)]
    # Row order is evidence where there are too few distinct rows for their counts to be.
    is_shuffled = np.count_nonzero(np.diff(head)) >= len(np.unique(head)) + _MIN_ORDER_CHANGES
    if is_shuffled and np.array_equal(keys[-size:], training_keys):
        return np.arange(len(keys)) >= len(keys) - size
    is_prefix = is_shuffled and np.array_equal(keys[:size], head)
    if is_prefix or compute_containment_p_value(training_counts, counts) < _CONTAINMENT_ALPHA:
        return np.asarray(pd.Series(keys).groupby(keys).cumcount() < training_counts[keys])
    return np.zeros(len(keys), bool)


def _pair_columns(first: Task, second: Task) -> dict[str, str]:
    """For each training column that `second` has, its name there, which may be in another case."""
    names = {name.casefold(): name for name in second.table.columns}
    return {
        name: name if name in second.table.columns else names[name.casefold()]
        for name in first.table.columns
        if name.casefold() in names
    }


def _encode_other_columns(
    first: Task, second: Task, training_frame: pd.DataFrame, frame: pd.DataFrame
) -> Ints:
    """Codes of the shared columns that have no role, such as a date of admission."""
    used = {*first.names, *first.roles.reserved()}
    pairs = [
        (name, second_name)
        for name, second_name in _pair_columns(first, second).items()
        if name not in used and first.table.columns[name].type != "id"
    ]
    columns = [
        pd.factorize(np.r_[_format_keys(training_frame[name]), _format_keys(frame[second_name])])[0]
        for name, second_name in pairs[:_MAX_OTHER_COLUMNS]
    ]
    return np.array(columns, int).T


def _stack_outcome(task: Task, y: Floats) -> Floats:
    return np.c_[y, task.data.follow_up.time] if task.data.follow_up else y[:, None]


def _format_keys(cells: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    return np.array([*map(level_key, distinct), ""])[codes]


def _encode_columns(values: Floats) -> Ints:
    """A code for each distinct value of each column, in single precision since file formats round."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32) + np.float32(0)
    return np.column_stack([pd.factorize(column, use_na_sentinel=False)[0] for column in rounded.T])


def _combine_codes(codes: Ints) -> Ints:
    """A code for each distinct row."""
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(codes), index=False))[0]


def _count_keys(training_keys: Ints, keys: Ints) -> tuple[Ints, Ints]:
    size = max(training_keys.max(), keys.max(initial=0)) + 1
    return np.bincount(training_keys, minlength=size), np.bincount(keys, minlength=size)
