"""What runs inside a worker. A table is sent once, and is kept only while its run lasts."""

import math
import pickle
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from superlearner_core.arrays import Floats, in_blocks
from superlearner_core.data.observations import Observations
from superlearner_core.ensemble.fits import Failure, Fit, Probe, Request
from superlearner_core.ensemble.memory import OUT_OF_MEMORY, is_out_of_memory
from superlearner_core.errors import InputError
from superlearner_core.learners.pipeline import fit_recipe

_tables: dict[str, Observations] = {}


def fit_batch(run: str, requests: Sequence[Request], data: Observations | None) -> list[Fit | Failure] | None:
    """The fits, or None if this worker has yet to be sent the run's table."""
    data = _tables.get(run) if data is None else _tables.setdefault(run, data)
    return None if data is None else [_attempt(request, data) for request in requests]


def forget(run: str) -> None:
    _tables.pop(run, None)


def reason_for(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _attempt(request: Request, data: Observations) -> Fit | Failure:
    started = time.perf_counter()
    try:
        # Libraries warn of convergence by the hundred, and a warning may quote patients' values.
        with warnings.catch_warnings(action="ignore"):
            if probe := request.probe:
                fit = Fit((_shuffle if probe.shuffles else _refit_without)(request, probe, data))
            else:
                fit = _fit(request, data)
        return replace(fit, seconds=time.perf_counter() - started, size=_size(fit))
    except Exception as error:
        if is_out_of_memory(error):
            # Dropping the learner would make the results depend on the machine.
            raise InputError(f"{request.recipe.learner.label} could not be fitted. {OUT_OF_MEMORY}") from None
        return Failure(reason_for(error))


def _fit(request: Request, data: Observations) -> Fit:
    sample = request.sample
    pipeline = fit_recipe(request.recipe, data, sample.counts, sample.seed(request.seed))
    predicted = pipeline.predict(data.x if request.final else data.x[sample.left_out])
    return Fit(
        left_out=predicted[:, sample.left_out] if request.final else predicted,
        out_of_bag=pipeline.out_of_bag(data.x, sample.rows) if request.recipe.out_of_bag else None,
        apparent=predicted[:, sample.rows] if request.final else None,
        final=pipeline.final() if request.final else (),
        notes=pipeline.fitted.notes,
    )


def _refit_without(request: Request, probe: Probe, data: Observations) -> Floats:
    sample, predicted = request.sample, []
    for columns in probe.sets:
        # A predictor that is missing throughout is dropped by the encoding.
        x = data.x.copy()
        x[:, columns] = np.nan
        pipeline = fit_recipe(request.recipe, replace(data, x=x), sample.counts, sample.seed(request.seed))
        predicted.append([pipeline.predict(data.x[sample.left_out])[probe.step]])
    return np.array(predicted)


def _shuffle(request: Request, probe: Probe, data: Observations) -> Floats:
    sample, seed = request.sample, request.sample.seed(request.seed)
    pipeline = fit_recipe(request.recipe, data, sample.counts, seed)
    # Values come from the whole table, since a fold may hold a single patient. No outcome is involved.
    random = np.random.default_rng(seed)
    donors = [random.permutation(len(data))[: len(sample.left_out)] for _ in range(probe.shuffles)]
    swapped = np.array([np.isin(pipeline.encoding.source, columns) for columns in probe.sets])
    predicted = []
    for rows in in_blocks(np.column_stack([sample.left_out, *donors]), swapped.size * probe.shuffles):
        x = pipeline.encoding.transform(data.x[rows.ravel()])
        x = np.ascontiguousarray(x).reshape(len(rows), 1, rows.shape[1], x.shape[1])
        # A row's copies take much the same way down a tree, which is far quicker when they lie together.
        copies = np.where(swapped[:, None], x[:, :, 1:], x[:, :, :1])
        step = pipeline.predict_encoded(copies.reshape(math.prod(copies.shape[:3]), x.shape[3]))[probe.step]
        # Copied, so that the other steps' predictions are freed.
        predicted.append(step.reshape(*copies.shape[:3], *step.shape[1:]).copy())
    return np.moveaxis(np.concatenate(predicted), 0, 2)


def _size(fit: Fit) -> int:
    """The bytes that a fit holds, counting once the arrays that a path's steps share."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(fit, protocol=5, buffer_callback=buffers.append)
    return len(rest) + sum(buffer.raw().nbytes for buffer in buffers)
