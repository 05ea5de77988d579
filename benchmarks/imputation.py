"""Bias, coverage and power of the effects when predictors are missing, in simulated studies.

    python -m benchmarks.imputation [--repeats 200] [--rows 500] [SCENARIO ...]

`treated` has no effect but is confounded by `severity`, which is missing in about 30% of rows.
"""

import argparse
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, softmax

from superlearner_core import analyze
from superlearner_core.evaluation.equation import plain_equation
from superlearner_core.evaluation.odds_ratios import effects_table

SLOPES = {"treated": 0.0, "severity": 1.0, "age": 0.3}
HORIZON = 1.0


@dataclass(frozen=True)
class Scenario:
    mechanism: Literal["complete", "mcar", "mar"] = "mar"
    severity: Literal["normal", "skewed", "binary", "ordered", "nominal"] = "normal"
    design: Literal["binary", "continuous", "multiclass", "censored", "weighted", "clustered"] = "binary"
    is_age_missing: bool = False


SCENARIOS = {
    "mcar": Scenario("mcar"),
    "mar": Scenario(),
    "two_missing": Scenario(is_age_missing=True),
    "skewed": Scenario(severity="skewed"),
    "binary": Scenario(severity="binary"),
    "ordered": Scenario(severity="ordered"),
    "nominal": Scenario(severity="nominal"),
    "continuous": Scenario(design="continuous"),
    "multiclass": Scenario(design="multiclass"),
    "censored": Scenario(design="censored"),
    "weighted": Scenario(design="weighted"),
    "clustered": Scenario(design="clustered"),
}


def simulate_study(scenario: Scenario, row_count: int, seed: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table with missing values, and the keywords of `analyze` that describe it."""
    generator = np.random.default_rng(seed)
    patients = np.arange(row_count) // (2 if scenario.design == "clustered" else 1)

    def draw_by_patient(distribution: str) -> np.ndarray:
        return getattr(generator, distribution)(size=row_count)[patients]

    latent = draw_by_patient("normal")
    age = 0.4 * latent + draw_by_patient("normal")
    treated = (draw_by_patient("random") < expit(1.5 * latent)).astype(int)
    grade = np.digitize(latent, [-0.3, 0.6])
    severity, cells = {
        "normal": (latent, latent),
        "skewed": (skewed := 1.4 * np.exp(0.6 * latent) - 1.6, skewed),
        "binary": (flag := (latent > 0).astype(float), flag),
        "ordered": (grade - 1, np.array(["low", "middle", "high"])[grade]),
        "nominal": (grade - 1, np.array(["ash", "birch", "cedar"])[grade]),
    }[scenario.severity]
    score = SLOPES["severity"] * severity + SLOPES["age"] * age - 0.5
    # A normal copula, so that a patient's outcomes are correlated and the marginal model stays logistic.
    y = (0.5 * draw_by_patient("normal") + 0.75**0.5 * generator.normal(size=row_count)) < ndtri(expit(score))
    frame = pd.DataFrame({"treated": treated, "severity": cells, "age": age, "y": y.astype(int)})
    settings: dict[str, Any] = {"predictors": list(SLOPES)}
    if scenario.severity == "ordered":
        settings["columns"] = {"severity": {"order": ["low", "middle", "high"]}}
    if scenario.design == "continuous":
        frame["y"] = score + generator.normal(size=row_count)
        y = frame["y"].to_numpy() > -0.5
    elif scenario.design == "multiclass":
        risks = softmax(np.outer(score, [0, 1, 0.5]), axis=1).cumsum(axis=1)
        codes = (generator.random((row_count, 1)) > risks[:, :2]).sum(axis=1)
        frame["y"], y = np.array(["a", "b", "c"])[codes], codes == 1
    elif scenario.design == "censored":
        time = HORIZON * (generator.random(row_count) + ~y)
        censoring = generator.exponential(3 * HORIZON, row_count)
        frame["y"], frame["time"] = (time <= censoring).astype(int), np.minimum(time, censoring)
        settings |= {"event": 1, "time": "time", "horizon": HORIZON}
    elif scenario.design == "clustered":
        frame["patient"], settings["group"] = [f"P{index:05}" for index in patients], "patient"

    risk = {"complete": 0.0, "mcar": 0.3, "mar": expit(-1.0 + y - 0.8 * treated)}[scenario.mechanism]
    frame["severity"] = frame["severity"].mask(draw_by_patient("random") < risk)
    if scenario.is_age_missing:
        frame["age"] = frame["age"].mask(generator.random(row_count) < expit(-2 + y))
    if scenario.design == "weighted":
        # Sampling depends on the outcome and the treatment, so an unweighted analysis is biased.
        chance = np.where(y & (treated == 0), 0.4, 0.8)
        frame = frame.assign(weight=1 / chance)[generator.random(row_count) < chance]
        settings["weights"] = "weight"
    return frame, settings


def measure_scenario(scenario: Scenario, row_count: int, repeats: int) -> dict[str, float]:
    """Mean errors on the scale of the linear predictor, and the shares of intervals that cover or detect."""
    records = []
    for seed in range(repeats):
        frame, settings = simulate_study(scenario, row_count, seed)
        results = analyze(frame, "y", learners=["mean"], folds=2, jobs=1, **settings)
        effects = effects_table(results).drop_duplicates("predictor").set_index("predictor")["per_unit"]
        scale = np.log if results.outcome.classes else np.asarray
        record = {"filled_bias": plain_equation(results).coefficients[1, 0]}
        for name, slope in SLOPES.items():
            if name == "severity" and scenario.severity == "nominal":
                continue
            value, low, high = scale([effects[name].value, effects[name].low, effects[name].high])
            record |= {f"{name}_bias": value - slope, f"{name}_coverage": low <= slope <= high}
            if name == "age":
                record["age_power"] = low > 0
        records.append(record)
    return pd.DataFrame(records).mean().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=list(SCENARIOS))
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--rows", type=int, default=500)
    arguments = parser.parse_args()
    for name in arguments.scenarios or SCENARIOS:
        figures = measure_scenario(SCENARIOS[name], arguments.rows, arguments.repeats)
        print(name, *(f"{key}={value:.3f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
