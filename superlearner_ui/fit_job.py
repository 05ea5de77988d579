"""A fit in a background thread, with the table and choices that it was started for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from superlearner_core.api import Analysis
from superlearner_core.ensemble.fitting import Engine, Progress
from superlearner_core.ensemble.results import Scored
from superlearner_core.ensemble.study import Study
from superlearner_ui.jobs import Job
from superlearner_ui.run import Run

_MIN_SECONDS_LEFT_FOR_PREVIEW = 2


@dataclass(eq=False)
class FitJob:
    study: Study
    choices: dict[str, Any]
    # True if a what-if edit started it, and not a button. The next edit then cancels it.
    automatic: bool = False
    job: Job[Run | None] | None = None
    preview: Scored | None = None

    @property
    def running(self) -> bool:
        return self.job is not None and self.job.running

    @property
    def active(self) -> bool:
        """Running, and not cancelled."""
        return self.job is not None and self.job.running and not self.job.progress.cancelled

    def start(self, engine: Engine, add_run: Callable[[Analysis], Run]) -> None:
        """`add_run` is called in the job's thread, unless the fit fails or is cancelled."""

        def run_fit(progress: Progress) -> Run | None:
            def store_preview(preview: Scored) -> None:
                # Drawing competes with fitting for the cores, so it is not done just before the end.
                if not progress.cancelled and (progress.seconds_left or 0) > _MIN_SECONDS_LEFT_FOR_PREVIEW:
                    self.preview = preview

            analysis = Analysis.run(self.study, engine, progress, store_preview)
            return None if progress.cancelled else add_run(analysis)

        self.job = Job(run_fit)

    def cancel(self) -> None:
        if self.job and self.job.running:
            self.job.progress.cancel()
