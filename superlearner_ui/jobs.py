"""Work in the background. A job never touches Streamlit, so it outlives a page change or a refresh."""

import logging
import threading
import time
from collections.abc import Callable

from superlearner_core.ensemble.fitting import Progress
from superlearner_core.ensemble.memory import OUT_OF_MEMORY, is_out_of_memory
from superlearner_core.ensemble.scheduler import Cancelled
from superlearner_core.errors import InputError
from superlearner_ui.server import UNEXPECTED, fault_without_data


class Job[T]:
    """Starts at once. When it has ended it has a result, or a problem, or was cancelled."""

    def __init__(self, work: Callable[[Progress], T]) -> None:
        self.progress, self.started = Progress(), time.monotonic()
        self.result: T | None = None
        self.problem: str | None = None
        self._ended = threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    def wait(self, seconds: float | None = None) -> None:
        self._ended.wait(seconds)

    def _run(self, work: Callable[[Progress], T]) -> None:
        try:
            self.result = work(self.progress)
        except Cancelled:
            pass
        except InputError as error:
            self.problem = str(error)
        except Exception as error:
            logging.getLogger(__name__).error(fault_without_data(error))
            self.problem = OUT_OF_MEMORY if is_out_of_memory(error) else UNEXPECTED
        finally:
            self._ended.set()
