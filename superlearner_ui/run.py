"""One finished analysis in a workspace, with the views that have been made of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from superlearner_core.api import Analysis
from superlearner_core.data.choice_transfer import TableChoices
from superlearner_core.evaluation.sweeps import Sweep
from superlearner_core.evaluation.variants import variant_key
from superlearner_core.learners.declaration import Value
from superlearner_core.saving.projects import ExternalData
from superlearner_ui.jobs import Job
from superlearner_ui.memo import Memo

if TYPE_CHECKING:
    from superlearner_ui.workspace import Upload

# The key in `Run.jobs` of the sweep that `Run.swept` describes.
SWEEP_JOB = "sweep"


@dataclass(eq=False)
class Run:
    name: str
    analysis: Analysis
    # What the pages showed when it was fitted; `analysis.settings` has the preset written out.
    choices: dict[str, Any]
    # Named by the user, and so never dropped to make room.
    kept: bool = False
    memo: Memo = field(default_factory=lambda: Memo(100))
    # Costly views, by what they show.
    jobs: dict[Hashable, Job[Any]] = field(default_factory=dict)
    # The learner, parameter and values of its latest sweep, and the weights that were moved by hand.
    swept: tuple[str, str, tuple[Value, ...]] | None = None
    hand_weights: dict[str, float] = field(default_factory=dict)
    # The table for external validation, and the latest file for it, which may have been rejected.
    external: ExternalData | None = None
    external_upload: Upload | None = None

    @property
    def key(self) -> str:
        return variant_key(self.analysis.task, self.analysis.settings)

    @property
    def sweep_result(self) -> Sweep | None:
        """None unless the sweep of `swept` has finished."""
        job = self.jobs.get(SWEEP_JOB)
        return job.result if job else None

    def is_related(self, other: Run) -> bool:
        """Whether the two runs' tables are of one study, judged by their column names."""
        table = self.analysis.task.table
        return TableChoices(table.name, tuple(table.columns), self.choices).is_related(
            other.analysis.task.table
        )

    def stop(self) -> None:
        for job in list(self.jobs.values()):
            job.progress.cancel()

    def once[T](self, view: Callable[..., T], *arguments: Hashable) -> T:
        """`view(analysis, *arguments)`, remembered."""
        return self.memo.get((view, arguments), lambda: view(self.analysis, *arguments))
