"""Two eyes, one patient: folds that part a patient's rows let the lasso keep noise."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import plotly.graph_objects as go

from superlearner_core.lessons.declaration import Answer, Control, Lesson
from superlearner_core.lessons.eyes import (
    COEFFICIENTS,
    ONE_EYE,
    PATIENT_FOLDS,
    PREDICTORS,
    ROW_FOLDS,
    compare_ways,
)
from superlearner_core.lessons.pictures import panels
from superlearner_core.reporting.figures.style import ENSEMBLE, GREY, PALETTE

# What a lasso keeps varies much from one study to the next, so the lesson shows a mean.
PEOPLE, STUDIES = 800, 3
_NOISE = PREDICTORS - len(COEFFICIENTS)
# Smaller gaps than these arise by chance.
_NOISE_GAP, _AUC_GAP = 8, 0.01


def answer(seed: int, person_effect: float) -> Answer:
    ways = mean_of_studies(seed, person_effect)
    figure = panels(
        [f"Noise predictors kept, of {_NOISE}", "AUC"], shared_yaxes=True, horizontal_spacing=0.05
    )
    colours = [ENSEMBLE if way == ROW_FOLDS else GREY for way in ways.index]
    bars = go.Bar(x=ways["noise"], y=ways.index, orientation="h", marker_color=colours, showlegend=False)
    figure.add_trace(bars.update(texttemplate="%{x:.1f}", textposition="outside", hoverinfo="skip"), 1, 1)
    for way, row in ways.iterrows():
        gap = go.Scatter(x=row[["new", "claimed"]], y=[way, way], mode="lines", line_color=GREY)
        figure.add_trace(gap.update(showlegend=False, hoverinfo="skip"), 1, 2)
    for column, name, marker in (
        ("claimed", "AUC claimed (mean over folds)", {"color": ENSEMBLE, "size": 18}),
        ("new", "AUC in new people", {"color": PALETTE[0], "size": 13, "symbol": "diamond"}),
    ):
        dots = go.Scatter(x=ways[column], y=ways.index, name=name, mode="markers", marker=marker)
        figure.add_trace(dots.update(hovertemplate="%{x:.3f}"), 1, 2)
    figure.update_xaxes(range=[0, _NOISE], col=1).update_xaxes(tickformat=".2f", dtick=0.02, col=2)
    return Answer(figure.update_yaxes(autorange="reversed"), *in_words(ways, person_effect))


def mean_of_studies(seed: int, person_effect: float) -> pd.DataFrame:
    seeds = range(seed * STUDIES, (seed + 1) * STUDIES)
    # One study's fits are too few to keep every worker busy.
    with ThreadPoolExecutor() as pool:
        studies = list(pool.map(partial(compare_ways, PEOPLE, person_effect), seeds))
    return pd.concat(studies).groupby(level=0, sort=False).mean()


def in_words(ways: pd.DataFrame, person_effect: float) -> tuple[str, str]:
    """The takeaway compares the counts as they are displayed, to one decimal."""
    noise, optimism = ways["noise"].round(1), ways["claimed"] - ways["new"]
    finding = (
        f"The lasso keeps {noise[ROW_FOLDS]:.1f} noise predictors with row folds, {noise[PATIENT_FOLDS]:.1f} "
        f"with patient folds, and {noise[ONE_EYE]:.1f} with one eye."
    )
    extra_noise = round(noise[ROW_FOLDS] - noise[PATIENT_FOLDS], 1)
    if not person_effect:
        result = (
            f"the gap of {abs(extra_noise):.1f} between row and patient folds is chance"
            if extra_noise
            else "row and patient folds agree"
        )
        return finding, f"With no person effect, one eye gives nothing away about the other: {result}."
    leak = "Row folds test one eye after learning from the other"
    flattery = ""
    if optimism[ROW_FOLDS] > max(optimism[PATIENT_FOLDS], 0) + _AUC_GAP:
        flattery = f" They overstate the AUC by {optimism[ROW_FOLDS]:.2f}."
    if extra_noise <= 0:
        return finding, f"{leak}, but in these few studies that let in no extra noise.{flattery}"
    if extra_noise < _NOISE_GAP:
        return (
            finding,
            f"{leak}, and keep {extra_noise:.1f} more here, which may be chance.{flattery}",
        )
    return finding, (
        f"{leak}, so noise that identifies a person looks useful.{flattery} "
        "Name the patient ID on the Variables page, and a patient's rows stay in one fold."
    )


_EFFECTS = {0.0: "None", 1.0: "Weak", 2.0: "Moderate", 4.0: "Strong"}

LESSON = Lesson(
    "Two eyes",
    "What goes wrong when one patient's two eyes count as two patients?",
    f"Means of {STUDIES} simulated studies of {PEOPLE} people. Of {PREDICTORS} predictors, "
    f"{len(COEFFICIENTS)} matter, so weakly that the AUC in new people stays near 0.5.",
    (
        Control(
            "person_effect",
            "Person effect: what both eyes share and nobody measured",
            tuple(_EFFECTS),
            4.0,
            _EFFECTS.__getitem__,
        ),
    ),
    answer,
)
