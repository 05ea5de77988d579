import io

import pandas as pd

from superlearner_core import analyze
from superlearner_core.reporting.patients import risk_text
from tests import simulated

NAME = "![x](/x.png) **age**"


def test_a_saved_model_predicts_for_one_patient_and_for_a_file(visit, tmp_path):
    frame = simulated.binary(predictors=2).rename(columns={"x1": NAME}).assign(site=["North", "*South*"] * 40)
    analysis = analyze(frame, "y", learners=["logistic"], folds=3)
    analysis.save_model(tmp_path / "model.slm", cutoff=0.3)
    new = pd.DataFrame({NAME: [1.5, 0], "x2": None, "site": ["*South*", "North"]})

    visitor = visit()
    visitor.go("New patients")
    visitor.upload("model.slm", b"not a model")
    visitor.sees("This is not a model file")
    visitor.upload("model.slm", (tmp_path / "model.slm").read_bytes())
    visitor.sees(NAME)
    visitor.type("x x png age", "1.5")
    visitor.choose("site", "*South*")
    visitor.sees(f"is {risk_text(analysis.predict(new)[0])}: called positive at the cut-off of 30%")

    visitor.click("Open a model file")
    other = {"name": "other.slm", "mimeType": "", "buffer": (tmp_path / "model.slm").read_bytes()}
    visitor.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(other)
    visitor.sees("Enter what you know of the patient")
    visitor.page.keyboard.press("Escape")

    visitor.tab("A file of patients")
    visitor.upload("new.csv", new.to_csv(index=False).encode())
    visitor.sees('"x2" has no usable value')
    download = visitor.download(visitor.page.get_by_role("button", name="Download the predictions"))
    written = pd.read_csv(io.BytesIO(download))
    assert list(written) == [*new, "prediction"]
    pd.testing.assert_series_equal(written["prediction"], analysis.predict(new))
    assert not any("x.png" in url for url in visitor.requests)
