"""Predictions for new patients, in sentences and tables."""

import numpy as np
import pandas as pd

from superlearner_core.data.columns.spelling import counted, spell
from superlearner_core.ensemble.model import PortableModel
from superlearner_core.errors import joined
from superlearner_core.evaluation.patients import Assessment, Batch
from superlearner_core.reporting.numbers import Format, cutoff_percent, decimals, percent, significant
from superlearner_core.reporting.sheets import Heading, Sheet
from superlearner_core.reporting.tables import prediction_name

PREDICTION, CALL = "prediction", "call"
_ROWS_SHOWN, _COLUMNS_SHOWN = 100, 40


def model_sentence(portable: PortableModel) -> str:
    return (
        f'It predicts "{portable.outcome.label}" from {counted(len(portable.predictors), "predictor")}, '
        f"and was trained on {counted(portable.experience.rows, 'row')}."
    )


def patient_sentence(portable: PortableModel, found: Assessment) -> str:
    outcome = portable.outcome
    if found.code is not None:
        return (
            f'The likeliest "{outcome.name}" for this patient is "{outcome.classes[found.code]}", '
            f"with a chance of {risk_text(found.predicted)}."
        )
    if portable.cutoff is None:
        return f'This patient\'s predicted "{outcome.name}" is {significant(found.predicted)}.'
    risk, cutoff = _told_apart(found.predicted, portable.cutoff)
    call = "positive" if found.predicted >= portable.cutoff else "negative"
    return f'This patient\'s risk of "{outcome.label}" is {risk}: called {call} at the cut-off of {cutoff}.'


def patient_context(portable: PortableModel, found: Assessment) -> str:
    """The typical patient, how far the learners agree, and what was not known."""
    form, used = prediction_format(portable), found.opinions.query("weight > 0")["predicted"]
    sentences = [f"A patient with every predictor at its typical value gets {form(found.typical)}."]
    if form(used.min()) != form(used.max()):
        spread = f"{form(used.min())} to {form(used.max())}"
        sentences.append(f"The learners with weight say from {spread}, which is not a margin of error.")
    if found.blanks:
        sentences.append(
            f"{found.blanks:,} of {counted(len(portable.predictors), 'predictor')} "
            f"{'is' if found.blanks == 1 else 'are'} blank, which makes the prediction less certain."
        )
    return " ".join(sentences)


def prediction_format(portable: PortableModel) -> Format:
    return risk_text if portable.outcome.classes else significant


def risk_text(risk: float) -> str:
    """No model knows that a patient's risk is 0 or 100%."""
    return "under 0.1%" if risk < 0.001 else "over 99.9%" if risk > 0.999 else percent(risk)


def named_influences(portable: PortableModel, found: Assessment) -> pd.DataFrame:
    """With a name for the blanks, and changes of risk in percentage points."""
    frame = found.influences
    names = [
        counted(found.blanks, "blank predictor") if name is None else name for name in frame["predictor"]
    ]
    return frame.assign(predictor=names, change=frame["change"] * (100 if portable.outcome.classes else 1))


def change_title(portable: PortableModel) -> str:
    return "Change in percentage points" if portable.outcome.classes else "Change in the prediction"


def influences_sheet(portable: PortableModel, found: Assessment) -> Sheet:
    headings: dict[str, Heading] = {
        "predictor": "Predictor",
        "value": "This patient",
        "typical": "Typical",
        "change": (change_title(portable), "{:+z.1f}".format if portable.outcome.classes else significant),
    }
    note = (
        "The changes add up to the difference from the typical patient, who has each predictor's median or "
        "commonest level. They show how the model reasons, not what a treatment would do."
    )
    return Sheet.of("What moved the prediction", named_influences(portable, found), headings, note)


def opinions_sheet(portable: PortableModel, found: Assessment) -> Sheet:
    headings: dict[str, Heading] = {
        "label": "Learner",
        "predicted": (prediction_name(portable.outcome, found.code), prediction_format(portable)),
        "weight": ("Weight", decimals),
    }
    note = "The Super Learner's prediction is the average of these, by weight."
    return Sheet.of("Each learner's opinion", found.opinions, headings, note)


def classes_sheet(portable: PortableModel, found: Assessment) -> Sheet:
    frame = pd.DataFrame({"Class": portable.outcome.classes, "Chance": found.by_class})
    return Sheet("Chance of each class", frame, {"Chance": risk_text})


def batch_sentence(portable: PortableModel, batch: Batch) -> str:
    outcome, predicted = portable.outcome, batch.predicted
    rows = counted(len(predicted), "row")
    if predicted.ndim > 1:
        counts = np.bincount(predicted.argmax(axis=1), minlength=len(outcome.classes))
        parts = [f'"{label}" in {n:,}' for label, n in zip(outcome.classes, counts, strict=True) if n]
        return f'Of {rows}, the likeliest "{outcome.name}" is {joined(parts)}.'
    if portable.cutoff is None:
        low, mean, high = (
            significant(float(v)) for v in (predicted.min(), predicted.mean(), predicted.max())
        )
        return (
            f'In {rows}, the predicted "{outcome.name}" has a mean of {mean}, and runs from {low} to {high}.'
        )
    positive = int((predicted >= portable.cutoff).sum())
    return (
        f"Of {rows}, {positive:,} ({percent(positive / len(predicted))}) {'is' if positive == 1 else 'are'} "
        f"called positive at the cut-off of {cutoff_percent(portable.cutoff)}. "
        f'The mean risk of "{outcome.label}" is {risk_text(float(predicted.mean()))}.'
    )


def batch_notes(portable: PortableModel, batch: Batch, with_call: bool = False) -> list[str]:
    notes = []
    if gaps := int((batch.blanks > 0).sum()):
        notes.append(f"Missing predictors were filled in, as in training, in {counted(gaps, 'row')}.")
    if empty := int((batch.blanks == len(portable.predictors)).sum()):
        notes.append(f"In {counted(empty, 'row')} no predictor is known, so the prediction says nothing.")
    renamed = _renamed(batch, _added_columns(portable, batch, with_call))
    return notes + [f'The table\'s own column "{old}" is kept as "{new}".' for old, new in renamed.items()]


def mismatches_sheet(batch: Batch) -> Sheet:
    rows = [(mismatch.column, mismatch.count, mismatch.message) for mismatch in batch.mismatches]
    return Sheet("Values unlike the training rows", pd.DataFrame(rows, columns=["Column", "Rows", "Finding"]))


def batch_frame(portable: PortableModel, batch: Batch, with_call: bool = False) -> pd.DataFrame:
    """The table's columns as they were read, then the predictions."""
    added = _added_columns(portable, batch, with_call)
    renamed = _renamed(batch, added)
    own = {renamed.get(name, name): _as_written(cells) for name, cells in batch.table.raw.items()}
    return pd.concat([pd.DataFrame(own), added], axis=1)


def batch_preview(portable: PortableModel, batch: Batch, with_call: bool) -> pd.DataFrame:
    """The table's first rows and columns as text, with the predictions in front."""
    added = _added_columns(portable, batch, with_call).head(_ROWS_SHOWN)
    own = batch.table.raw.iloc[:_ROWS_SHOWN, :_COLUMNS_SHOWN].rename(columns=_renamed(batch, added))
    shown = Sheet("", added, dict.fromkeys(added.columns, prediction_format(portable))).shown()
    return pd.concat([shown, own.astype(object).map(spell, na_action="ignore").fillna("")], axis=1)


def _added_columns(portable: PortableModel, batch: Batch, with_call: bool) -> pd.DataFrame:
    """A risk or a number; with more than two classes the likeliest, then the risk of each."""
    predicted, classes = batch.predicted, portable.outcome.classes
    if predicted.ndim > 1:
        risks = {f"{PREDICTION}[{label}]": risk for label, risk in zip(classes, predicted.T, strict=True)}
        return pd.DataFrame({PREDICTION: np.array(classes)[predicted.argmax(axis=1)], **risks})
    frame = pd.DataFrame({PREDICTION: predicted})
    if with_call and portable.cutoff is not None:
        frame[CALL] = np.where(predicted >= portable.cutoff, "positive", "negative")
    return frame


def _renamed(batch: Batch, added: pd.DataFrame) -> dict[str, str]:
    """New names for the table's columns whose names the predictions take."""
    own, renamed = batch.table.columns, {}
    for name in added.columns.intersection(list(own)):
        renamed[name] = f"{name}_input"
        while renamed[name] in own:
            renamed[name] += "_input"
    return renamed


def _as_written(cells: pd.Series) -> pd.Series:
    """Workbooks and statistical files store patient 1001 as 1001.0."""
    if cells.dtype.kind != "f" and cells.dtype != object:
        return cells
    whole = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
    return pd.Series(whole, dtype=object)


def _told_apart(risk: float, cutoff: float) -> tuple[str, str]:
    """The two as percentages, with more decimals where rounding would seem to contradict the call."""
    if abs(risk - cutoff) >= 0.006:
        return risk_text(risk), cutoff_percent(cutoff)
    places = next((n for n in range(1, 7) if f"{risk:.{n}%}" != f"{cutoff:.{n}%}"), 1)
    return f"{risk:.{places}%}", f"{cutoff:.{places}%}"
