from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from superlearner_core.learners.regression import SEPARATED


def simulated(rows, columns, classes, shift=0.0):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)) + 0.7 * random.normal(size=(rows, 1))
    y = x[:, :4] @ [1.5, -1, 0.7, 0.4] + random.logistic(size=rows) + shift
    return x, np.digitize(y, [0] if classes == 2 else [-1, 1]) if classes else y


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "shift"),
    [(300, 8, 2, 0), (2000, 6, 2, -6), (200, 8, 3, 0), (60, 150, 2, 0), (60, 150, 0, 0), (60, 50, 3, 0)],
)
def test_each_step_of_the_lasso_path_is_an_optimum(rows, columns, classes, shift, observe, fit):
    """At the optimum no slope exceeds the penalty, and those of the columns in the model equal it."""
    x, y = simulated(rows, columns, classes, shift)
    fractions = np.geomspace(1, 0.01, 25).round(5)
    pipeline = fit("lasso:penalty=" + "/".join(map(str, fractions)), observe(x, y, classes))
    outcome = np.eye(3)[y] if classes == 3 else y[:, None]
    slopes = pipeline.encoding.transform(x).T @ (outcome - pipeline.predict(x).reshape(25, rows, -1))
    largest = np.abs(slopes[0]).max()
    for fraction, slope, final in zip(fractions, slopes / largest, pipeline.final(), strict=True):
        signs = np.sign(final.form.coefficients)
        assert np.abs(slope).max() < fraction + 0.005
        np.testing.assert_allclose(slope[signs != 0], fraction * signs[signs != 0], atol=0.005)


@pytest.mark.parametrize(("rows", "columns", "classes"), [(40, 90, 2), (40, 90, 0), (130, 120, 3)])
def test_wide_ridge_is_scikit_learns(rows, columns, classes, observe, fit):
    from sklearn.linear_model import LogisticRegression, Ridge

    x, y = simulated(rows, columns, classes)
    pipeline = fit("ridge:penalty=3/0.5", observe(x, y, classes))
    z = pipeline.encoding.transform(x)
    if classes:
        expected = LogisticRegression(alpha=0.5 * rows, tol=1e-9).fit(z, y).predict_proba(z)
    else:
        expected = Ridge(0.5 * rows).fit(z, y).predict(z)
    np.testing.assert_allclose(
        pipeline.predict(x)[1], expected[:, 1] if classes == 2 else expected, atol=1e-3
    )


@pytest.mark.parametrize(
    "spec", ["logistic", "interactions", "stepwise", "best_subset:size=1", "model_average", "bayesian"]
)
def test_perfect_separation_gives_usable_risks(spec, observe, fit):
    x = np.random.default_rng(0).normal(size=(300, 3))
    pipeline = fit(spec, observe(x, x[:, 0] > 0, 2), 100)
    risk = pipeline.predict(x[100:])[0]
    assert np.mean((risk > 0.5) == (x[100:, 0] > 0)) > 0.9
    assert np.mean((risk > 0.001) & (risk < 0.999)) > 0.1
    assert pipeline.fitted.notes == (() if spec == "bayesian" else (SEPARATED,))


def test_overlapping_outcomes_are_not_called_separated(simulate, fit):
    assert fit("logistic", simulate("binary")).fitted.notes == ()


def test_best_subsets_take_a_category_whole(observe, fit):
    x, y = simulated(120, 6, 0)
    x[:, 5] = np.arange(120) % 4
    y += np.array([0, 1.5, -1.5, 0.5])[x[:, 5].astype(int)]
    pipeline = fit("best_subset", observe(x, y, 0, levels=[0, 0, 0, 0, 0, 4]))
    z, sources = pipeline.encoding.transform(x), pipeline.encoding.source

    def squares(subset):
        return np.linalg.lstsq(z[:, np.isin(sources, subset)], y - y.mean())[1][0]

    for size, predicted in enumerate(pipeline.predict(x), 1):
        assert ((y - predicted) ** 2).sum() == pytest.approx(min(map(squares, combinations(range(6), size))))


@pytest.mark.parametrize("df", [1, 2, 4.5])
def test_a_smooth_has_the_degrees_of_freedom_asked_for(df, observe, fit):
    """The trace of the smoother: how far each fitted value follows its own outcome, summed."""
    x = np.random.default_rng(0).lognormal(size=(30, 1))
    follows = [fit(f"gam:df={df},penalty=1e-8", observe(x, y, 0)).predict(x)[0] @ y for y in np.eye(30)]
    assert sum(follows) == pytest.approx(1 + df, abs=0.05)


@pytest.mark.parametrize("spec", ["gam:df=4", "hinges"])
def test_curves_find_a_u_shape_and_stay_flat_beyond_the_data(spec, observe, fit):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (1500, 1))
    pipeline = fit(spec, observe(x, random.random(1500) < expit(x[:, 0] ** 2 - 2), 2))
    assert np.abs(pipeline.predict(x)[-1] - expit(x[:, 0] ** 2 - 2)).mean() < 0.03
    edge, typing_error = pipeline.predict(np.array([[x.max()], [1e6]]))[-1]
    assert typing_error == pytest.approx(edge)
