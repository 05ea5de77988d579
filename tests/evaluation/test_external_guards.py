"""External validation must not score training patients, codes for missing or other units. All simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from superlearner_core.api import analyze
from superlearner_core.errors import InputError
from superlearner_core.evaluation.external import compare_mean_aucs, validate
from superlearner_core.evaluation.training_overlap import SAME_ID, SAME_VALUES
from superlearner_core.evaluation.unit_mismatch import find_unit_mismatch
from superlearner_core.evaluation.validation_answers import UnansweredQuestions, ValidationAnswers
from superlearner_core.metrics.overlap import compute_containment_p_value, compute_overlap_p_value
from superlearner_core.reporting.external import external_notes, external_sentence
from tests import simulated


def fit_model(frame, **settings):
    return analyze(frame, "y", **{"learners": ["logistic"], "folds": 2} | settings)


def simulate_flags(seed, row_count=300):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(generator.integers(0, 2, (row_count, 9)), columns=[*"abcdefgh", "y"])


def simulate_labs(seed, age=55, creatinine=1.0):
    generator, row_count = np.random.default_rng(seed), 120
    return pd.DataFrame(
        {
            "age": generator.normal(age, 7, row_count).round(),
            "creatinine": generator.lognormal(np.log(creatinine), 0.3, row_count).round(2),
            "lvef": generator.uniform(0.2, 0.7, row_count).round(2),
            "male": generator.integers(0, 2, row_count),
            "y": generator.integers(0, 2, row_count),
        }
    )


def get_question(results, table):
    with pytest.raises(UnansweredQuestions) as raised:
        validate(results, table)
    [question] = raised.value.questions
    return question


FLAGS, OTHER_FLAGS, LABS, OTHER_LABS = (
    simulate_flags(0),
    simulate_flags(1),
    simulate_labs(0),
    simulate_labs(1),
)


@pytest.fixture(scope="module")
def flag_model():
    return fit_model(FLAGS)


@pytest.fixture(scope="module")
def lab_model():
    return fit_model(LABS)


@pytest.mark.parametrize("fraction", [1, 0.6])
def test_a_shuffled_copy_or_subset_of_flags_stops(flag_model, fraction):
    with pytest.raises(InputError, match="trained on these very rows"):
        validate(flag_model, FLAGS.sample(frac=fraction, random_state=0))


def test_a_shuffled_later_export_of_flags_scores_as_its_new_patients_do(flag_model):
    external = validate(flag_model, pd.concat([FLAGS, OTHER_FLAGS]).sample(frac=1, random_state=0))
    expected = validate(flag_model, OTHER_FLAGS)
    assert (external.cohort.left_out, expected.cohort.left_out) == (((SAME_VALUES, 300),), ())
    pairs = [np.sort(one.predictions["logistic"] + one.held_out.y) for one in (external, expected)]
    np.testing.assert_allclose(*pairs)


def test_a_partial_overlap_of_flags_stops_unless_an_id_identifies_the_rows(flag_model):
    mixed = pd.concat([FLAGS[60:], OTHER_FLAGS[:100]])
    assert "seems to hold training patients" in get_question(flag_model, mixed).message
    numbered = fit_model(FLAGS.assign(record_id=range(1, 301)))
    external = validate(numbered, mixed.assign(record_id=range(61, 401)))
    assert external.cohort.left_out == ((SAME_ID, 240),)
    assert validate(numbered, OTHER_FLAGS.assign(record_id=range(1, 301))).cohort.left_out == ()


def test_training_patients_are_found_after_their_outcome_and_one_predictor_changed():
    first = simulated.binary(80, predictors=5).round(2)
    updated = first[:3].assign(y=1 - first["y"], x1=first["x1"] + 1)
    second = pd.concat([simulated.binary(80, predictors=5, seed=1).round(2), updated])
    assert validate(fit_model(first), second).cohort.kept.tolist() == [True] * 80 + [False] * 3


def test_shared_patient_ids_are_left_out_or_asked_about():
    first, other = simulated.grouped(40), simulated.grouped(60, seed=1)
    results, is_new = fit_model(first, group="patient"), ~other["patient"].isin(first["patient"])
    assert "shares 40 IDs" in get_question(results, other).message
    for same_patients, expected in ((True, is_new), (False, is_new | True)):
        external = validate(results, other, answers=ValidationAnswers(same_patients=same_patients))
        assert external.cohort.kept.tolist() == expected.tolist()
    # The training rows themselves show that the IDs are the same people's, so their later visits go too.
    assert validate(results, pd.concat([first, other])).cohort.kept.sum() == is_new.sum()


def test_independent_samples_are_not_called_overlapping_and_shared_ones_are():
    generator = np.random.default_rng(0)
    for cell_count in (8, 64, 1024):
        chances = generator.dirichlet(np.ones(cell_count))
        for _ in range(10):
            first, second = (generator.multinomial(count, chances) for count in (200, 900))
            assert compute_overlap_p_value(first, second) > 1e-3
            assert compute_containment_p_value(first, second) > 1e-6
    assert compute_overlap_p_value(first, first + generator.multinomial(200, chances)) < 1e-6


def test_a_code_stops_and_its_answer_scores_as_a_blank_does(lab_model):
    is_coded = OTHER_LABS.index < 12
    coded = OTHER_LABS.assign(age=OTHER_LABS["age"].mask(is_coded, 999))
    with pytest.raises(InputError, match=r"(?s)12 cells.*missing=\{'age': \['999'\]\}"):
        lab_model.validate(coded)
    external = validate(lab_model, coded, answers=ValidationAnswers(missing={"age": 999}))
    expected = validate(lab_model, OTHER_LABS.assign(age=OTHER_LABS["age"].mask(is_coded)))
    assert external.predictions["logistic"] == pytest.approx(expected.predictions["logistic"])
    assert external_notes(external)[0] == 'In "age", "999" was read as missing.'
    assert validate(lab_model, coded, answers=ValidationAnswers(accept="age")).cohort.task.data.x[0, 0] == 999


@pytest.mark.parametrize(
    ("name", "factor", "row_count"), [("creatinine", 88.4, 120), ("lvef", 100, 120), ("creatinine", 88.4, 30)]
)
def test_another_unit_stops_and_the_first_answer_restores_the_predictions(lab_model, name, factor, row_count):
    table = OTHER_LABS.assign(**{name: OTHER_LABS[name] * np.where(OTHER_LABS.index < row_count, factor, 1)})
    question = get_question(lab_model, table)
    assert f'"{name}" may be in another unit' in question.message
    external = validate(lab_model, table, answers=question.options[0].answers)
    expected = validate(lab_model, OTHER_LABS)
    assert external.predictions["logistic"] == pytest.approx(expected.predictions["logistic"])


def test_a_unit_written_in_the_cells_can_be_converted():
    results = fit_model(LABS.assign(creatinine=LABS["creatinine"].map("{} mg/dL".format)))
    table = OTHER_LABS.assign(creatinine=(OTHER_LABS["creatinine"] * 10).map("{:.1f} mg/L".format))
    assert 'trained on "mg/dL"' in get_question(results, table).message
    external = validate(results, table, answers=ValidationAnswers(convert={"creatinine": 0.1}))
    assert external.cohort.task.data.x[:, 1] == pytest.approx(OTHER_LABS["creatinine"].to_numpy())


def test_a_flag_coded_1_and_2_stops(lab_model):
    assert (
        "coded in another way"
        in get_question(lab_model, OTHER_LABS.assign(male=OTHER_LABS["male"] + 1)).message
    )


@pytest.mark.parametrize(("age", "creatinine"), [(85, 2.5), (25, 0.7), (70, 9)])
def test_an_older_or_sicker_population_is_scored(lab_model, age, creatinine):
    assert validate(lab_model, simulate_labs(2, age, creatinine)).cohort.kept.all()


@pytest.mark.parametrize(
    ("name", "center", "spread", "factor", "offset"),
    [
        ("weight", 75, 0.2, 2.2046, 0),
        ("Glucose", 110, 0.3, 1 / 18.016, 0),
        ("body_temp", 37.2, 0.02, 1.8, 32),
        ("HbA1c", 7, 0.15, 10.929, -23.5),
        ("marker", 250, 0.4, 1_000, 0),
        ("follow_up", 3, 0.9, 12, 0),
    ],
)
def test_the_offered_conversion_undoes_the_change_of_unit(name, center, spread, factor, offset):
    training, values = np.random.default_rng(0).lognormal(np.log(center), spread, (2, 200))
    assert find_unit_mismatch(name, training, values, name == "follow_up") is None
    converted = values * factor + offset
    mismatch = find_unit_mismatch(name, training, converted, name == "follow_up")
    assert mismatch.conversions[0].convert_values(converted) == pytest.approx(values)


@pytest.mark.parametrize(
    "answers", [{"convert": {"male": 2}}, {"convert": {"age": 0}}, {"accept": "sex"}, {"unit": 1}]
)
def test_an_invalid_answer_is_refused(lab_model, answers):
    with pytest.raises(InputError, match=next(iter(answers))):
        lab_model.validate(OTHER_LABS, **answers)


def test_the_headline_compares_means_over_the_same_classes():
    results = fit_model(simulated.multiclass(150))
    external = validate(results, simulated.multiclass(seed=1).query("y != 'ash'"))
    first, _, classes = compare_mean_aucs(results, external, "logistic")
    y, folds, predicted = results.held_out.y, results.held_out.folds, results.predictions["logistic"]
    areas = [
        roc_auc_score(y[rows] == code, predicted[rows, code])
        for rows in ((folds == fold) & (y > 0) for fold in (0, 1))
        for code in (1, 2)
    ]
    assert (classes, first.value) == (["birch", "cedar"], pytest.approx(np.mean(areas)))
    assert f"against {np.mean(areas):.2f}" in external_sentence(results, external, "logistic")
