"""The items of the TRIPOD+AI reporting guideline (Collins et al., BMJ 2024), in our own words."""

import pandas as pd

from superlearner_core.ensemble.results import Results
from superlearner_core.errors import joined
from superlearner_core.reporting.sheets import Sheet

_AUTHOR, _IF_EVALUATED = "You", "You, if there is a later evaluation"
# Each item's number, its subject, and where the report covers it or what is left to the author.
_ITEMS = (
    ("1", "A title that names the population, the outcome and the kind of study", _AUTHOR),
    ("2", "The abstract", "You; the verdict has the main figures"),
    ("3a–c", "Why the model is needed, who would use it and on whom, and known inequalities", _AUTHOR),
    ("4", "The aims", _AUTHOR),
    ("5a–b", "Where the data came from, and when", _AUTHOR),
    ("6a–c", "The setting, who was eligible, and their treatment", "You; Cohort counts the rows left out"),
    ("7", "How the data were cleaned", "Methods and Checks; you add what was done before the upload"),
    ("8a", "What the outcome is, and by when", "Methods; you add how it was measured"),
    ("8b–c", "Who judged the outcome, and whether blind", _AUTHOR),
    (
        "9a–c",
        "Why these predictors, and how, when and by whom they were measured",
        "You; Cohort lists them, and Methods any screening",
    ),
    ("10", "Why the sample is large enough", "You; Checks warns if it looks too small"),
    ("11", "What was done about missing values, and why any data were left out", "Methods and Cohort"),
    (
        "12a–c",
        "How the data were divided, predictors coded, and models built, tuned and validated",
        "Methods",
    ),
    ("12d", "Differences between centres", "{centres}"),
    ("12e", "The measures of performance, and why these", "Methods; you give the reasons"),
    (
        "12f–g",
        "Any updating, and how an evaluated model's predictions were made",
        "{predictions}",
    ),
    ("13", "What was done about unequal classes", "Methods"),
    ("14", "What was done about fairness", "{fairness}"),
    ("15", "What the model puts out, and the cut-off", "Methods; you justify the cut-off"),
    ("16", "How the test data differ from the training data", "{differences}"),
    ("17", "Ethical approval and consent", _AUTHOR),
    ("18a–e", "Funding, conflicts of interest, protocol, registration and access to the data", _AUTHOR),
    ("18f", "Access to the code", "You; the settings file and the script repeat the run"),
    ("19", "The part played by patients and the public", _AUTHOR),
    ("20a–b", "The flow of patients, and their characteristics", "Cohort; you add dates and follow-up time"),
    ("20c", "An evaluation cohort beside the development cohort", "{evaluation_cohort}"),
    ("21", "The patients and events in each analysis", "{counts}"),
    ("22", "The model in full", "The regression's equation is here; share the model file for the ensemble"),
    ("23a", "Performance with intervals, in key subgroups too", "{performance}"),
    ("23b", "Performance across centres", "{centres}"),
    ("24", "The results of any updating", "{updating}"),
    ("25", "What the results mean, for fairness too", _AUTHOR),
    ("26", "The limitations", "You; see Checks"),
    ("27a–c", "Use in practice: poor inputs, the skill needed, and next steps", _AUTHOR),
)
_WITH_EXTERNAL_VALIDATION = {
    "predictions": "Methods: the final model was applied without updating",
    "differences": "External validation; you add how the settings and the measurements differ",
    "evaluation_cohort": "The baseline tables in Cohort and External validation",
    "counts": "Cohort, External validation and Methods",
    "updating": "Not applicable: the model was not updated",
}


def checklist_sheet(results: Results, has_external: bool = False, has_subgroups: bool = False) -> Sheet:
    settings = results.settings
    chosen_test = settings.scheme in ("split", "site") and settings.fold_column
    answers = {
        "centres": "Performance, by fold"
        if settings.scheme == "site"
        else "You, if there are several centres",
        "differences": _AUTHOR if chosen_test else "Methods: both come from one table",
        "fairness": "Subgroups; you say which groups matter, and why"
        if has_subgroups
        else "You; the dashboard gives performance by subgroup",
        "performance": joined(
            ["Performance", *["Subgroups"] * has_subgroups, *["External validation"] * has_external]
        )
        + "; you add the subgroups" * (not has_subgroups),
        "counts": "Cohort and Methods",
        **dict.fromkeys(("predictions", "evaluation_cohort", "updating"), _IF_EVALUATED),
    }
    if has_external:
        answers |= _WITH_EXTERNAL_VALIDATION
    rows = [(item, subject, where.format(**answers)) for item, subject, where in _ITEMS]
    note = "A paraphrase, to plan the paper by. Submit the guideline's own checklist."
    return Sheet(
        "TRIPOD+AI checklist", pd.DataFrame(rows, columns=["Item", "Subject", "Covered by"]), note=note
    )
