"""From data to a model."""

from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from numbers import Integral
from typing import Any

from penchant.backends.threads import Threads
from penchant.data.interactions import generator
from penchant.errors import PenchantError
from penchant.evaluation.held_out import HeldOut
from penchant.kernels.dense import serial_blas
from penchant.kernels.pool import thread_count
from penchant.model.model import Model
from penchant.model.parts import Parts
from penchant.solvers import chosen
from penchant.solvers.solver import Run, Solver
from penchant.training import loop
from penchant.training.choosing import as_solver, solver_for
from penchant.training.placing import Layout
from penchant.training.progress import Report, progress_bar
from penchant.training.search import searched
from penchant.training.sources import check_for_cluster, is_sharded, opened_data
from penchant.training.validation import Validation, set_aside
from penchant.training.warming import fitted_to, settings_to_keep, start_from
from penchant.training.weighing import weighed


def fit(
    data: Any,
    solver: Solver | str | None = None,
    *,
    validation: Any = None,
    seed: int = 0,
    threads: int | None = None,
    user_features: Any = None,
    item_features: Any = None,
    half_life: str | timedelta | None = None,
    start: Model | None = None,
    cluster: Any = None,
    patience: int | None = 5,
    progress: bool | None = None,
    on_epoch: Report | None = None,
) -> Model:
    """Train a model on `data`, which is what `read` gives or anything that it takes.

    `solver` is a solver or its name. By default, it is the one that suits the data.

    `validation` is a share of the data to hold out, or other data. It is measured after each epoch, and
    once `patience` epochs bring no gain, training stops and keeps the best. `on_epoch` is called with
    each row of the history. The same seed gives the same model at any number of threads.

    `user_features` and `item_features` are tables of attributes, keyed by id. With a `half_life` such as
    "180d", a row that is older than the latest by that much counts half.

    `start` is an earlier model to go on from, and gives the solver if none is named. With a `cluster`, which
    is a Dask client, a scheduler's address or "local", its workers read the files that `data` names.
    """
    rng, threads = generator(seed), thread_count(threads)
    if not isinstance(start, Model | None):
        raise PenchantError(f"start must be a model, such as pc.load gives, not {start!r}.")
    if solver is None and start:
        solver = chosen("ratings", **settings_to_keep(start))
    solver = None if solver is None else as_solver(solver)
    if patience is not None and (not isinstance(patience, Integral) or patience < 1):
        raise PenchantError(f"patience must be a whole number, 1 or more, not {patience!r}.")

    if cluster is not None or is_sharded(data):
        check_for_cluster(solver, validation, half_life)

    with opened_data(data, cluster, threads, start.data.feedback if start else None) as (data, workers):
        solver = solver_for(data.feedback, solver)
        solver = fitted_to(solver, start) if start else solver
        data, scales = weighed(data, half_life)
        if not getattr(solver, "time_windows", None):
            data = replace(data, times=None)  # or each subset would copy them
        weighty = data if data.by_user.weights.all() else data.where(data.by_user.weights > 0)
        kept, watch = set_aside(weighty, validation, seed)
        train, layout = Layout.of(data, kept, user_features, item_features)
        place = partial(layout.parts, threads=threads)
        check = None
        if watch:
            described = Parts(descriptions=layout.descriptions())
            held_out = HeldOut.against(layout.data(kept), watch.rows, described)
            check = Validation(watch, held_out, place, patience if solver.overfits else None, threads)

        with serial_blas(), progress_bar(progress) as bar:
            backend, attributes = workers or Threads(train.by_user, threads), layout.attributes
            search = partial(searched, data=train, attributes=attributes, seed=seed, threads=threads, bar=bar)
            training = solver.start(
                train,
                Run(backend, rng, threads, attributes, search, start_from(start, train) if start else None),
            )
            solver = training.solver
            reports = [bar.stage("Training", solver.epochs), *([on_epoch] if on_epoch else [])]
            outcome = loop.run(training, check, max(map(abs, data.value_range)), reports)
            del training, backend
            parts = place(outcome.parts)

    settings = {"solver": solver.name, **asdict(solver), "seed": int(seed)}
    extras = {**scales, "half_life": half_life and str(half_life), "kept_epoch": check and outcome.epochs}
    settings |= {name: value for name, value in extras.items() if value}
    return Model(layout.data(data), parts, settings, outcome.history)
