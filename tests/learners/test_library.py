import numpy as np
import pytest

from superlearner_core.errors import InputError
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.declaration import Shape
from superlearner_core.learners.library import build_library
from superlearner_core.learners.screeners import SCREENERS
from superlearner_core.learners.specs import parse_spec

USUAL = Shape(500, 10, 2)


def members(spec, shape=USUAL):
    return build_library([parse_spec(spec)], shape, "squared")


def test_a_spec_is_written_one_way():
    assert str(parse_spec(" Forest: mtry = 4.0 / 2 , trees=1e3 ")) == "forest:trees=1000,mtry=4/2"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("forrest", 'Did you mean "forest"'),
        ("forest:depth=2", "no setting"),
        ("forest:mtry=2.5", "whole number"),
        ("lasso:penalty=nan", "number from"),
        ("forest:mtry=2,4", "name=value"),
        ("svm:kernel=round", "one of linear"),
        ("linear", "does not suit a binary outcome"),
        ("boosting:depth=tune,shrinkage=tune,subsample=tune,min_leaf=tune,column_share=tune", "combinations"),
    ],
)
def test_a_bad_spec_says_what_is_wrong(spec, message):
    with pytest.raises(InputError, match=message):
        members(spec)


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_value_that_is_given_is_not_tuned(name):
    learner = CATALOGUE[name]
    given = {p.name: p.grid_for(USUAL)[1] for p in learner.parameters if p.tuned}
    spec = f"{name}:" + ",".join(f"{key}={value}" for key, value in given.items())
    (member,) = members(spec, Shape(500, 10, 2 if "binary" in learner.targets else 0))
    (candidate,) = member.candidates
    assert {key: dict(candidate.recipe.values)[key][0] for key in given} == given


def test_boosting_tries_more_trees_at_a_smaller_shrinkage():
    (member,) = members("boosting:shrinkage=0.1/0.01/0.001")
    assert [dict(recipe.values)["trees"][-1] for recipe in member.recipes] == [5000, 1500, 150]


@pytest.mark.parametrize(
    ("spec", "shape", "instead"),
    [
        ("best_subset", Shape(500, 40, 2), "lasso"),
        ("model_average", Shape(500, 40, 0), "lasso"),
        ("stepwise", Shape(250, 750, 2), "lasso"),
        ("interactions", Shape(250, 700, 2), "screener"),
        ("hinges:degree=2", Shape(250, 700, 2), "screener"),
        ("discriminant:boundary=quadratic", Shape(250, 700, 2), "linear"),
        ("boosting:trees=20000,depth=8", Shape(1_000_000, 50, 2), "smaller settings"),
        ("knn", Shape(200_000, 10, 2), "forest"),
        ("svm", Shape(200_000, 10, 2), "boosting"),
        ("bagged_svm", Shape(200_000, 10, 2), "boosting"),
        ("forest:trees=5000,min_leaf=1", Shape(200_000, 10, 0), "fewer trees"),
    ],
)
def test_what_would_take_hours_is_refused_with_an_alternative(spec, shape, instead):
    with pytest.raises(InputError, match=f"Use .*{instead}"):
        members(spec, shape)


def test_a_screener_or_few_predictors_lift_the_objection():
    assert members("best_subset:screen=univariate,keep=8", Shape(500, 40, 2))
    assert members("best_subset", Shape(500, 40, 2, predictors=12))


@pytest.mark.parametrize("screener", SCREENERS)
def test_a_screener_keeps_the_predictors_that_matter(screener, observe, fit):
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 15))
    x[:, 9] = random.integers(3, size=200)
    y = 2 * x[:, 4] + 3 * (x[:, 9] == 1) + random.normal(size=200)
    data = observe(x, y, 0, levels=3 * (np.arange(15) == 9))
    assert fit(f"linear:screen={screener},keep=2", data).encoding.source.tolist() == [4, 9, 9]


def test_encoding_fills_marks_and_pools(observe, fit):
    number = np.r_[np.arange(1.0, 26), [np.nan] * 5]
    level = np.r_[[0] * 8, [1] * 16, [2] * 3, [3] * 3]
    data = observe(np.column_stack([number, level, np.ones(30)]), np.arange(30), 0, levels=[0, 5, 0])
    encoded = fit("mean", data).encoding.transform(np.array([[np.nan, 0, 1], [4, 3, 1], [4, 4, 9]]))
    # The number and whether it is missing; level 0; a rare level. Level 4 was never seen, so it is rare too.
    assert encoded.tolist() == [[13, 1, 1, 0], [4, 0, 0, 1], [4, 0, 0, 1]]
