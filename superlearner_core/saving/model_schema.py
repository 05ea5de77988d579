"""What a model file holds, field by field.

These names are the format: files that users have saved spell them so. If a class changes, keep the stored
names and convert here. A new form or field needs a new `archive.VERSION` and new example files.
"""

from superlearner_core.data.outcome import Outcome
from superlearner_core.data.table import Column
from superlearner_core.ensemble.model import Experience, Model, PortableModel
from superlearner_core.learners.encoding import Encoding
from superlearner_core.learners.forms import Chain, Kernel, Linear, ModelTrees, Neighbours, Terms, Trees
from superlearner_core.learners.pipeline import ClassMap, FittedLearner
from superlearner_core.saving.kinds import (
    FLAG,
    NUMBER,
    TEXT,
    TEXTS,
    WHOLE,
    Array,
    Maybe,
    Named,
    OneOf,
    Record,
    Several,
    Validated,
    word,
)
from superlearner_core.saving.soundness import check_model, check_portable

_LINK = word("identity", "logistic", "sigmoid")
_TREES = Record(
    Trees,
    {
        "roots": Array("integer", "trees"),
        "column": Array("integer", "nodes"),
        "threshold": Array("float", "nodes"),
        "left": Array("integer", "nodes"),
        "right": Array("integer", "nodes"),
        "value": Array("float", "nodes", "outputs"),
        "link": _LINK,
        "gains": Array("number", "columns"),
        "single_precision": FLAG,
    },
)
FORM = OneOf({"trees": _TREES})
FORM.records["chain"] = Record(Chain, {"forms": Several(FORM)})
FORM.records["linear"] = Record(
    Linear,
    {
        "coefficients": Array("float", "columns", "outputs"),
        "intercepts": Array("float", "outputs"),
        "link": _LINK,
    },
)
FORM.records["terms"] = Record(
    Terms,
    {
        "column": Array("integer", "terms", "factors"),
        "knot": Array("float", "terms", "factors"),
        "kind": Array("integer", "terms", "factors"),
        "lowest": Array("float", "columns or 1"),
        "highest": Array("float", "columns or 1"),
        "centre": Array("float", "terms or 1"),
        "scale": Array("float", "terms or 1"),
    },
)
FORM.records["model_trees"] = Record(
    ModelTrees,
    {
        "trees": _TREES,
        "column": Array("integer", "nodes", "terms"),
        "slope": Array("float", "nodes", "terms", "outputs"),
    },
)
FORM.records["neighbours"] = Record(
    Neighbours,
    {
        "rows": Array("float", "rows", "columns"),
        "outcomes": Array("float", "rows", "..."),
        "weights": Array("float", "rows"),
        "k": WHOLE,
    },
)
FORM.records["kernel"] = Record(
    Kernel,
    {
        "vectors": Array("float", "vectors", "columns"),
        "coefficients": Array("float", "vectors", "outputs"),
        "intercepts": Array("float", "outputs"),
        "kernel": word("linear", "polynomial", "radial"),
        "gamma": NUMBER,
        "degree": WHOLE,
    },
)

_ENCODING = Record(
    Encoding,
    {
        "source": Array("integer", "columns"),
        "role": Array("integer", "columns"),
        "value": Array("float", "columns"),
        "centre": Array("float", "columns"),
        "scale": Array("float", "columns"),
        "pooled": Array("integer", "levels", "2"),
    },
)
_CLASS_MAP = Record(ClassMap, {"seen": Array("integer", "seen"), "classes": WHOLE, "scores": FLAG})
LEARNER = Record(
    FittedLearner, {"encoding": _ENCODING, "form": FORM, "class_map": _CLASS_MAP, "calibration": Maybe(FORM)}
)
OUTCOME = Record(
    Outcome,
    {
        "name": TEXT,
        "kind": word("binary", "continuous", "multiclass", "survival"),
        "classes": TEXTS,
        "label": TEXT,
    },
)
COLUMN = Validated(Column)
MODEL = Record(
    Model,
    {
        "outcome": OUTCOME,
        "predictors": Several(COLUMN),
        "learners": Named(LEARNER),
        "weights": Array("float", "learners"),
    },
    check_model,
)
_EXPERIENCE = Record(
    Experience,
    {
        "rows": WHOLE,
        "lowest": Array("float", "predictors"),
        "highest": Array("float", "predictors"),
        "typical": Array("float", "predictors"),
        "absent": Array("integer", "levels", "2"),
    },
)
MODEL_FILE = Record(
    PortableModel,
    {
        "model": MODEL,
        "labels": Named(TEXT),
        "cutoff": Maybe(NUMBER),
        "experience": _EXPERIENCE,
        "is_patient_data": Maybe(FLAG),
    },
    check_portable,
)
