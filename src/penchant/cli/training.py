"""The command that fits a model and saves it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.atomic import check_writable, turn_at
from penchant.cli.clusters import clustered, read_on
from penchant.cli.inputs import INFORMED, Source, for_other_files, with_attributes_read
from penchant.cli.options import SOLVER, Cluster, Json, Seed, Threads, grouped
from penchant.cli.output import print_json, say
from penchant.cli.reading import column_options, read_and_tell, reading_options
from penchant.cli.splits import SPLIT, CountRepeats, share_or_data, share_or_name, with_file_read
from penchant.data.options import ReadOptions
from penchant.solvers import chosen

if TYPE_CHECKING:
    from penchant.data.splitting import Halves, Split
    from penchant.evaluation.results import Evaluation


@grouped(split=SPLIT, informed=INFORMED, settings=SOLVER, options=reading_options())
def train(
    source: Source,
    *,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The model file.  [default: a new one, named after DATA]"),
    ] = None,
    split: "Split",
    count_repeats: CountRepeats = False,
    validation: Annotated[
        str | None, typer.Option(metavar="SHARE|FILE", help="Stop early once these rows stop improving.")
    ] = None,
    informed: Mapping[str, Any],
    settings: Mapping[str, Any],
    start: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Go on from this earlier model, with its settings.")
    ] = None,
    cluster: Cluster = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
    options: ReadOptions,
) -> None:
    """Train a model and save it.

    With rows to hold out, a model is first trained without them and measured. A saved model has all of DATA.
    """
    if json and not split.is_given:
        raise pc.PenchantError(
            "--json prints the figures of --test. Add that, or use `penchant info MODEL --json`."
        )
    if output or not split.is_given:
        output = output or _unused_name(source)
        check_model_destination(output)
    earlier, columns = pc.load(start) if start else None, column_options(options)
    if earlier:
        _check_not_seen(split)
        settings = _continued(earlier, settings)
        options = replace(options, feedback=options.feedback or earlier.data.feedback)
    uses_times = bool("half_life" in informed or settings.get("time_windows"))

    with ExitStack() as closing:
        sharded = None
        if cluster:
            _check_for_cluster(settings, split, share_or_name(validation), informed)
            sharded = read_on(closing.enter_context(clustered(cluster, threads)), source, options)
        data = sharded.data if sharded else read_and_tell(source, options)
        solver, options = chosen(data.feedback, **settings), for_other_files(options, data)
        if not (uses_times or split.needs_times):
            data = replace(data, times=None)  # they take as much memory as all the rest
        split, watched = with_file_read(split, options), share_or_data(validation, options)
        extras = with_attributes_read(informed, options)

        def fit(rows: "pc.Interactions") -> "pc.Model":
            began = time.perf_counter()
            model = pc.fit(
                sharded or rows,
                solver,
                validation=watched,
                seed=seed,
                threads=threads,
                start=earlier,
                **extras,
            )
            say(f"Trained on {len(rows):,} rows in {time.perf_counter() - began:.2f} s: {model.summary()}.")
            return model

        model = None
        if split.is_given:
            _check_fair(split, watched, count_repeats)
            halves = split.of(data, seed, keep_times=uses_times)
            data = data if uses_times else replace(data, times=None)
            has_attributes = bool(extras.keys() - {"half_life"})
            evaluation, model = _measured(fit, split, halves, has_attributes, count_repeats, threads)
            print_json(evaluation) if json else print(evaluation)
        if output is None:
            say("Add -o FILE to save a model.")
            return
        model = model or fit(data)
    with turn_at(output):
        (replace(model, settings={**model.settings, "read_with": columns}) if columns else model).save(output)
    say(f"Saved {output}.")


def _measured(
    fit: "Callable[[pc.Interactions], pc.Model]",
    split: "Split",
    halves: "Iterator[Halves]",
    has_attributes: bool,
    count_repeats: bool,
    threads: int | None,
) -> "tuple[Evaluation, pc.Model | None]":
    """The figures, and the model if it was trained on all of the data."""
    from penchant.evaluation.held_out import HeldOut
    from penchant.evaluation.results import averaged

    folds, model = [], None
    for rows, test in halves:
        if not has_attributes:  # refuse a useless test set before the wait
            HeldOut.against(rows, test).check(count_repeats)
        model = fit(rows)
        folds.append(pc.evaluate(model, test, count_repeats=count_repeats, threads=threads))
        model = model if split.is_other_data else None
        del rows, test
    return averaged(folds, str(split)) if split.folds else folds[0], model


def _continued(earlier: "pc.Model", given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The earlier model's settings under those that were given, unless another solver is named."""
    from penchant.training.warming import settings_to_keep

    kept = settings_to_keep(earlier)
    return {**kept, **given} if given.get("solver") in (None, kept["solver"]) else given


def _check_fair(split: "Split", validation: Any, count_repeats: bool) -> None:
    from penchant.tuning.conditions import Conditions

    conditions = Conditions(split, None, count_repeats, {})
    conditions.check_repeats(split)
    if split.is_other_data:
        conditions.check_apart(validation, split.test)


def _check_not_seen(split: "Split") -> None:
    if split.is_given and not split.is_other_data:
        raise pc.PenchantError(
            "The earlier model may have learned the rows that would be held out, which would flatter the "
            "figures. Give --test a file of rows that it has not seen, or leave --start out."
        )


def _check_for_cluster(
    settings: Mapping[str, Any], split: "Split", validation: Any, informed: Mapping[str, Any]
) -> None:
    from penchant.training.sources import check_for_cluster

    is_named = "solver" in settings or "time_windows" in settings
    check_for_cluster(
        chosen("ratings", **settings) if is_named else None, validation, informed.get("half_life")
    )
    if split.is_given and not split.is_other_data:
        raise pc.PenchantError("A cluster holds out no share of its data. Give --test a file of its own.")


def check_model_destination(path: Path) -> None:
    """A slip of -o must not cost anyone their data."""
    from penchant.model.container import is_model

    check_writable(path)
    if path.exists() and path.stat().st_size and path.suffix != ".penchant" and not is_model(path):
        raise pc.PenchantError(
            f"{path} is not a model, and would be lost. Save to another name, such as my.penchant."
        )


def _unused_name(source: str) -> Path:
    stem = Path(source.partition("*")[0]).name.split(".")[0].strip("-*") or "model"
    names = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.penchant") for n in count(1))
    return next(name for name in names if not name.exists())
