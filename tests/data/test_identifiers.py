"""Record numbers and personal details, by name and by value. All names and numbers are simulated."""

import numpy as np
import pandas as pd
import pytest

from superlearner_core.data.checks import run_checks
from superlearner_core.data.roles import Roles
from superlearner_core.data.table import as_table
from superlearner_core.data.task import build_task

RNG = np.random.default_rng(0)
PATIENT_COUNT = 80
# The patient of each row: one to five rows each, in no order.
PATIENTS = RNG.permutation(np.repeat(np.arange(PATIENT_COUNT), RNG.integers(1, 6, PATIENT_COUNT)))
SHORT_NUMBERS = RNG.choice(900, PATIENT_COUNT, replace=False)[PATIENTS]
LONG_NUMBERS = 1_000_000 + RNG.choice(8_000_000, PATIENT_COUNT, replace=False)[PATIENTS]
NAMES = np.array(["".join(RNG.choice(list("bcdfghklmprstvz"), 7)) for _ in range(PATIENT_COUNT)])[PATIENTS]
AGES = RNG.integers(20, 90, PATIENT_COUNT)[PATIENTS]
BASE = pd.DataFrame({"a": RNG.normal(size=len(PATIENTS)), "y": RNG.integers(0, 2, len(PATIENTS))})


def make_task(values_by_name, **roles):
    return build_task(as_table(BASE.assign(**values_by_name)), Roles(outcome="y", **roles))


def list_stopped_columns(task):
    return [one.column for one in run_checks(task) if one.check == "repeated_id" and one.blocks]


@pytest.mark.parametrize(
    "name",
    [
        *("Hospital number", "hosp_no", "Unit No.", "Clinic number", "File #", "CHI number", "UHID"),
        *("Fallnummer", "Patienten-Nr.", "N° dossier", "Número de historia clínica", "Prontuário", "住院号"),
    ],
)
def test_a_repeating_record_number_stops_the_fit(name):
    task = make_task({name: SHORT_NUMBERS})
    assert (task.names, list_stopped_columns(task)) == (["a"], [name])
    assert list_stopped_columns(make_task({name: SHORT_NUMBERS}, group=name)) == []


@pytest.mark.parametrize(
    "columns",
    [
        {"x": LONG_NUMBERS},
        {"x": 5_500_000 + PATIENTS},
        {"x": [f"RX{number}" for number in LONG_NUMBERS]},
        {"x": NAMES, "age": AGES},
    ],
    ids=["sparse", "serial", "letters", "words tied to age"],
)
def test_an_unnamed_id_that_repeats_irregularly_stops_the_fit(columns):
    assert list_stopped_columns(make_task(columns)) == ["x"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Hospital number", PATIENTS % 6),
        ("number of falls", PATIENTS % 25),
        ("platelets", 100_000 + 1000 * (SHORT_NUMBERS // 3)),
        ("x", 20240101 + 100 * (PATIENTS % 12) + PATIENTS // 12),
        ("drug_name", np.array(["heparin", "warfarin", "aspirin"])[PATIENTS % 3]),
        ("address", np.array(["urban", "suburban", "rural"])[PATIENTS % 3]),
        ("mobile", np.array(["yes", "no", "with help"])[PATIENTS % 3]),
    ],
)
def test_sites_measurements_and_categories_are_predictors(name, values):
    task = make_task({name: values})
    assert (task.names, list_stopped_columns(task)) == (["a", name], [])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, NAMES) for name in ("patient_name", "Name", "Surname", "Nom", "Vorname", "Home address")),
        ("Initials", [name[:2].upper() for name in NAMES]),
        ("Phone", LONG_NUMBERS),
        ("x", [f"{name}@example.org" for name in NAMES]),
        ("x", [f"+00 {number} 00" for number in LONG_NUMBERS]),
    ],
)
def test_personal_details_are_never_default_predictors(name, values):
    assert make_task({name: values}).names == ["a"]


def test_initials_that_patients_share_by_chance_do_not_stop_the_fit():
    initials = ["".join(pair) for pair in np.random.default_rng(1).choice(list("ABCDEFGHIJ"), (len(BASE), 2))]
    assert list_stopped_columns(make_task({"initials": initials})) == []


@pytest.mark.parametrize("group", ["patient_id", None])
def test_levels_that_each_belong_to_one_patient_are_an_id(group):
    namesakes = np.where(PATIENTS == 1, NAMES[PATIENTS == 0][0], NAMES)
    baseline = {"age": AGES, "volume": LONG_NUMBERS, "site": np.array(list("pqrstu"))[PATIENTS % 6]}
    columns = {"patient_id": SHORT_NUMBERS, "x": namesakes, "z": 100 + PATIENTS} | baseline
    assert make_task(columns, group=group).names == ["a", *baseline]
    assert "x" in make_task(columns, group=group, columns={"x": {"type": "categorical"}}).names
