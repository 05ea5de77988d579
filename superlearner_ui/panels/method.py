"""How the learners are combined, and how the result is validated."""

import streamlit as st

from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.task import Task
from superlearner_core.data.user_input import parse_number
from superlearner_core.data.validation import DEFAULT_REPEATS, SCHEMES, Scheme
from superlearner_core.ensemble.metalearners import METALEARNERS
from superlearner_core.metrics.losses import CRITERIA, LOSSES
from superlearner_core.reporting.tables import criterion_name
from superlearner_ui.widgets.inputs import bound, setting
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.workspace import Workspace

_ABOUT: dict[Scheme, str] = {
    "nested": "Every patient is predicted once, by an ensemble built without them. Best for most tables.",
    "repeated": "Averages several shuffles. On a small table, one shuffle can move an AUC by 0.04.",
    "split": "One part is trained on and the other tested. The final model is the one that was tested.",
    "site": "Each site is predicted from the others, which shows how well the model travels.",
    "holdout": "Many random train/test splits, averaged. Used mostly to compare single learners.",
    "leave_one_out": "Each patient is predicted from all the others. Slow; mostly for single learners.",
    "bootstrap": "Fits to resamples, and tests on the patients left out. Somewhat pessimistic.",
    "bootstrap632": "The bootstrap, with the .632+ estimate of the error on the Optimism tab of the results.",
}
_OF_A_SCHEME = ("folds", "fold_column", "repeats", "test_fraction", "test_values", "test_from")


def choose_scheme(work: Workspace, scheme: Scheme) -> None:
    work.choose(**dict.fromkeys(_OF_A_SCHEME), scheme=scheme)


def validation_choice(work: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {"options": list(SCHEMES), "format_func": SCHEMES.get, "width": 300}
        scheme = bound(
            st.selectbox,
            "Validation",
            "scheme",
            work.chosen("scheme"),
            lambda new: choose_scheme(work, new),
            **options,
        )
        if scheme in ("nested", "split", "site"):
            _fold_column(work, scheme)
        column = work.chosen("fold_column")
        if scheme in ("nested", "repeated") and not column:
            setting(
                NumberInput(2, 100, integer=True, optional=True),
                "Folds",
                "folds",
                help="The patients are dealt into this many groups. Each is predicted from the others.",
                placeholder="Automatic",
                width=170,
            )
        if scheme in DEFAULT_REPEATS:
            usual = str(DEFAULT_REPEATS[scheme])
            setting(
                NumberInput(2, 200, integer=True, optional=True),
                "Repeats",
                "repeats",
                placeholder=usual,
                width=170,
            )
        if scheme == "split" and column:
            _test_rows(work, column)
        elif scheme in ("split", "holdout"):
            setting(
                st.slider,
                "Share for testing",
                "test_fraction",
                min_value=0.05,
                max_value=0.95,
                step=0.05,
                format="percent",
                width=260,
            )
    st.caption(_ABOUT[scheme])


def ensemble_choice(work: Workspace, task: Task, keep_folds: bool = False) -> None:
    """With `keep_folds`, another seed changes only the learners' own random draws."""

    def reseed(seed: int) -> None:
        work.choose(seed=seed, fold_seed=work.settings.what_if(seed=seed).fold_seed if keep_folds else None)

    suited = {name: rule.label for name, rule in METALEARNERS.items() if task.outcome.kind in rule.kinds}
    losses = {
        name: criterion_name(task.outcome, name) for name in LOSSES if CRITERIA[name].suits(task.data.classes)
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):

        def store(name: str) -> None:
            work.choose(metalearner=name, cost_ratio=None)

        chosen = work.chosen("metalearner")
        label = "Weights are chosen by (metalearner)"
        bound(
            st.selectbox,
            label,
            "metalearner",
            chosen if chosen in suited else None,
            store,
            options=list(suited),
            format_func=suited.get,
            width=280,
        )
        if chosen == "cost":
            setting(
                NumberInput(0.01),
                "False alarms as bad as one miss",
                "cost_ratio",
                width=230,
            )
        setting(
            st.selectbox,
            "Error is measured as",
            "loss",
            help="How a prediction's miss is scored, to compare and to tune the learners. Lower is better.",
            options=list(losses),
            format_func=losses.get,
            width=260,
        )
        hint = "The same seed gives the same folds and the same results."
        if keep_folds:
            hint = "Here the folds stay as they are. Only the learners' own random draws change."
        bound(
            NumberInput(0, 2**31 - 1, integer=True),
            "Random seed",
            "seed",
            work.chosen("seed"),
            reseed,
            help=hint,
            width=150,
        )
    st.caption(METALEARNERS[chosen].summary)


def _fold_column(work: Workspace, scheme: Scheme) -> None:
    label = {"nested": "Folds from a column", "split": "Split by a column", "site": "The site's column"}[
        scheme
    ]
    names = [name for name in work.typed.columns if name not in (work.chosen("outcome"), work.chosen("time"))]

    def store(name: str | None) -> None:
        work.choose(fold_column=name, folds=None, test_values=None, test_from=None)

    unset = "Choose one" if scheme == "site" else "No: at random"
    bound(
        st.selectbox,
        label,
        "fold_column",
        work.chosen("fold_column"),
        store,
        options=names,
        index=None,
        placeholder=unset,
        width=240,
    )


def _test_rows(work: Workspace, name: str) -> None:
    column = work.typed.columns[name]
    if column.levels:
        setting(st.multiselect, "Test on these values", "test_values", options=column.levels, width=320)
    else:
        example = "2020-01-01" if column.type == "date" else "a number, such as a year"
        shown = work.chosen("test_from") or ""

        def store(text: str) -> None:
            if (text := text.strip()) and column.type == "numeric":
                text = spell(parse_number(text))
            work.choose(test_from=text or None)

        bound(
            st.text_input,
            "Test from this value up",
            "test_from",
            shown,
            store,
            placeholder=example,
            width=240,
        )
