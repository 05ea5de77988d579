"""The Python interface. The dashboard and the command line call the same functions."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from superlearner_core.data.checks import require_answers, run_checks
from superlearner_core.data.columns.spelling import spell
from superlearner_core.data.table import Table, as_table
from superlearner_core.data.task import build_task
from superlearner_core.ensemble.cluster import engine_on
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.results import SUPER_LEARNER, Results, Scored
from superlearner_core.ensemble.run import run_study
from superlearner_core.ensemble.settings import Cutoff, Settings
from superlearner_core.ensemble.study import Study, plan_study
from superlearner_core.ensemble.waiting import require_bearable_wait
from superlearner_core.errors import InputError, quoted
from superlearner_core.evaluation import ensemble, errors, sweeps, variants
from superlearner_core.evaluation.external import validate
from superlearner_core.evaluation.frames import flatten
from superlearner_core.evaluation.importance import importance_table, shuffle_importance
from superlearner_core.evaluation.patients import portable_model
from superlearner_core.evaluation.performance import performance_table
from superlearner_core.evaluation.validation_answers import ValidationAnswers
from superlearner_core.reporting.exports import performance_frame
from superlearner_core.reporting.external import external_notes
from superlearner_core.reporting.notebook import notebook_html, summary_text
from superlearner_core.saving.models import explain_model_disclosure, model_bytes
from superlearner_core.saving.writing import write_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

# A risk, or a rule such as "youden" or "sensitivity=0.9". None is the cut-off of the settings.
GivenCutoff = Cutoff | float | str | None


def analyze(
    table: Table | pd.DataFrame,
    outcome: str,
    *,
    jobs: int | None = None,
    dask: str | None = None,
    **settings: Any,
) -> Analysis:
    """Fit a Super Learner and validate it. The keywords are those of docs/settings.md.

    >>> analysis = analyze(frame, outcome="chd", event=1, learners=["logistic", "forest:trees=500"])
    """
    study = plan_checked_study(as_table(table), Settings.of(outcome=outcome, **settings))
    return Analysis.run(study, engine_on(dask, jobs))


def plan_checked_study(table: Table, settings: Settings) -> Study:
    """Plan a study. A check's stop precedes errors in the learners or the design, which it may explain."""
    try:
        study = plan_study(table, settings)
    except InputError as error:
        planning_error = error
    else:
        require_answers(run_checks(study.task))
        return study
    require_answers(run_checks(build_task(table, settings)))
    raise planning_error


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Results):
    """The results of a run, with the fits behind them, so that a further question costs only what is new."""

    engine: Engine

    @classmethod
    def run(
        cls,
        study: Study,
        engine: Engine,
        progress: Progress | None = None,
        on_preview: Callable[[Scored], None] | None = None,
    ) -> Analysis:
        """Every run comes through here, so none starts with a leak unanswered or hours of fitting unasked."""
        require_answers(run_checks(study.task))
        require_bearable_wait(study, engine)
        return cls(**vars(run_study(study, engine, progress, on_preview)), engine=engine)

    def what_if(self, **changes: Any) -> Analysis:
        """A new analysis with some settings changed, on the same folds. Only what they touch is fitted."""
        return self.run(plan_checked_study(self.task.source, self.settings.what_if(**changes)), self.engine)

    def __repr__(self) -> str:
        # No cells, so that a log or a traceback holds no patient.
        return f"<Analysis of {self.outcome.label!r}: {len(self.task.rows):,} rows, learners {self.learners}>"

    def __str__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        return notebook_html(self)

    def predict(self, patients: Table | pd.DataFrame) -> pd.Series | pd.DataFrame:
        """The final model's predictions for new patients, as from a saved model."""
        return portable_model(self, self._cutoff(None)).predict(patients)

    def save_model(
        self, path: str | Path, with_patient_rows: bool = False, cutoff: GivenCutoff = None
    ) -> None:
        """Write a model file (.slm), which `load_model`, the dashboard and `superlearner predict` open.

        Warns if the file is patient data, unless `with_patient_rows` allows that.
        """
        write_file(path, model_bytes(self, self._cutoff(cutoff), with_patient_rows))
        if not with_patient_rows and (reason := explain_model_disclosure(self)):
            warnings.warn(f'Guard "{path}" as patient data. {reason}', stacklevel=2)

    def report_html(self, cutoff: GivenCutoff = None, progress: Progress | None = None) -> str:
        """The report. Its importances take one more fit of each learner in each outer split."""
        from superlearner_core.reporting.report import report_html
        from superlearner_core.reporting.report.sections import report_sections

        importance = shuffle_importance(self, self.engine, progress or Progress())
        return report_html(self, report_sections(self, self._cutoff(cutoff), importance))

    def save_report(self, path: str | Path, cutoff: GivenCutoff = None) -> None:
        write_file(path, self.report_html(cutoff).encode())

    def compare(self, variant: Analysis, cutoff: GivenCutoff = None) -> pd.DataFrame:
        """The Super Learner here and in a what-if, with the paired differences: the variant's minus ours."""
        return flatten(variants.compare(self, variant, self._cutoff(cutoff)).table)

    def sweep(self, learner: str, parameter: str, values: Sequence[float | str]) -> pd.DataFrame:
        """A learner's figures at each value. The row `picked` is the honest estimate of taking the best."""
        return flatten(sweeps.sweep_table(sweeps.sweep(self, self.engine, learner, parameter, values)))

    def validate(self, patients: Table | pd.DataFrame, **answers: Any) -> pd.DataFrame:
        """The final models' performance on a second table, which holds the outcome too.

        The keywords answer a stop: `missing`, `convert`, `accept` and `same_patients`. See docs/cutoffs.md.
        """
        external = validate(self, patients, answers=ValidationAnswers.of(**answers))
        for sentence in external_notes(external):
            warnings.warn(sentence, stacklevel=2)
        return flatten(performance_table(external)).drop(columns=["min", "max"])

    def importance_table(self, model: str = SUPER_LEARNER) -> pd.DataFrame:
        """The rise in held-out risk when a predictor, or a group of related ones, is shuffled."""
        found = shuffle_importance(self, self.engine, Progress())
        return flatten(importance_table(found, _one_of(model, found.found, "model")))

    def performance_table(self) -> pd.DataFrame:
        """Each model's held-out performance, as in performance.csv."""
        return performance_frame(self)

    def weights_table(self) -> pd.DataFrame:
        """Each learner's risk and weight, and the weight's spread over the outer folds."""
        return ensemble.weights_table(self)

    def predictions_table(self) -> pd.DataFrame:
        """Every held-out prediction, as in predictions.csv."""
        return ensemble.predictions_table(self)

    def error_table(self, cutoff: GivenCutoff = None) -> pd.DataFrame:
        """Each model's error rate in each true class and overall, with 95% limits."""
        self._require_classes()
        names = {f"class_{code}": f"error:{label}" for code, label in enumerate(self.outcome.classes)}
        return flatten(errors.error_table(self, self._cutoff(cutoff)).rename(columns=names))

    def confusion_table(self, cutoff: GivenCutoff = None, model: str = SUPER_LEARNER) -> pd.DataFrame:
        """Held-out patients by the class called and the true class."""
        self._require_classes()
        counts = errors.confusion_table(self, _one_of(model, self.predictions, "model"), self._cutoff(cutoff))
        return counts.rename_axis(index="called", columns="true")

    def tuning_table(self, learner: str) -> pd.DataFrame:
        """The settings that a tuned learner tried, with their scores."""
        return ensemble.tuning_table(self.tuning[_one_of(learner, self.tuning, "tuned learner")])

    def roc_figure(self, event: object = None) -> Figure:
        """Every model's ROC curve. With more than two classes, `event` is the one to set against the rest."""
        from superlearner_core.reporting.figures.performance import roc_figure

        self._require_classes()
        if self.outcome.has_event:
            return roc_figure(self)
        classes = self.outcome.classes
        return roc_figure(
            self, 0 if event is None else classes.index(_one_of(spell(event), classes, "class"))
        )

    def risk_figure(self) -> Figure:
        """Each model's held-out risk, with its interval."""
        from superlearner_core.reporting.figures.performance import risk_figure

        return risk_figure(self)

    def weights_figure(self) -> Figure:
        from superlearner_core.reporting.figures.ensemble import weights_figure

        return weights_figure(self)

    def error_figure(self, cutoff: GivenCutoff = None) -> Figure:
        """Each model's error rates in each true class."""
        from superlearner_core.reporting.figures.errors import error_rates_figure

        self._require_classes()
        return error_rates_figure(self, self._cutoff(cutoff))

    def observed_figure(self, model: str = SUPER_LEARNER) -> Figure:
        """Observed against predicted, for an outcome that is a number."""
        from superlearner_core.reporting.figures.performance import observed_figure

        if self.outcome.classes:
            raise InputError(f'"{self.outcome.name}" has classes, not numbers. See roc_figure instead.')
        return observed_figure(self, _one_of(model, self.predictions, "model"))

    def _cutoff(self, given: GivenCutoff) -> Cutoff:
        return (self.settings if given is None else self.settings.changed(cutoff=given)).chosen_cutoff

    def _require_classes(self) -> None:
        if not self.outcome.classes:
            raise InputError(
                f'"{self.outcome.name}" is a number, so no patient is called positive or negative.'
            )


def _one_of(name: str, names: Collection[str], noun: str) -> str:
    if name not in names:
        raise InputError(f'There is no {noun} "{name}". This analysis has {quoted(names, 30) or "none"}.')
    return name
