"""The command that fits a model and saves it."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.cli.clusters import clustered, read_on
from penchant.cli.inputs import INFORMED, Source, for_other_files, with_attributes_read
from penchant.cli.options import Cluster, Json, Seed, Threads, grouped
from penchant.cli.output import print_json, say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.saving import check_model_destination, save, unused_name
from penchant.cli.settings import SOLVER
from penchant.cli.splits import SPLIT, CountRepeats, share_or_data, share_or_name, with_file_read
from penchant.data.options import ReadOptions
from penchant.solvers import chosen

if TYPE_CHECKING:
    from penchant.data.splitting import Split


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
    from penchant.tuning.conditions import Conditions

    if json and not split.is_given:
        raise pc.PenchantError(
            "--json prints the figures of --test. Add that, or use `penchant info MODEL --json`."
        )
    if output or not split.is_given:
        output = output or unused_name(source)
        check_model_destination(output)
    earlier = pc.load(start) if start else None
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
        training = {"validation": watched, "seed": seed, "threads": threads, "start": earlier}
        conditions = Conditions(
            split, None, count_repeats, training | with_attributes_read(informed, options)
        )
        model: pc.Model | None = None

        def fit(rows: "pc.Interactions") -> "pc.Model":
            nonlocal model
            began = time.perf_counter()
            fitted = conditions.fit(sharded or rows, solver)
            say(f"Trained on {len(rows):,} rows in {time.perf_counter() - began:.2f} s: {fitted.summary()}.")
            model = fitted if split.is_other_data else None  # then it has all of the data
            return fitted

        if split.is_given:
            conditions.check_repeats(split)
            halves = split.of(data, seed, keep_times=uses_times)
            data = data if uses_times else replace(data, times=None)
            [evaluation] = conditions.measured(halves, [fit])
            evaluation = evaluation if split.folds else evaluation["folds"][0]
            print_json(evaluation) if json else print(evaluation)
        if output is None:
            say("Add -o FILE to save a model.")
            return
        model = model or fit(data)
    save(model, output, options)
    say(f"Saved {output}.")


def _continued(earlier: "pc.Model", given: Mapping[str, Any]) -> Mapping[str, Any]:
    """The earlier model's settings under those that were given, unless another solver is named."""
    from penchant.training.warming import settings_to_keep

    kept = settings_to_keep(earlier)
    return {**kept, **given} if given.get("solver") in (None, kept["solver"]) else given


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
