"""The command that fits a model and saves it."""

import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import count, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.atomic import check_writable
from penchant.cli.inputs import INFORMED, Source, for_other_files, with_attributes_read
from penchant.cli.options import SOLVER, Json, Seed, Threads, grouped
from penchant.cli.output import print_json, say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.splits import SPLIT, CountRepeats, share_or_data, with_file_read
from penchant.data.options import ReadOptions
from penchant.solvers import chosen

if TYPE_CHECKING:
    from penchant.data.splitting import Split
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
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
    options: ReadOptions,
) -> None:
    """Train a model and save it.

    With rows to hold out, a model is first trained without them and measured. A saved model has all of DATA.
    """
    from penchant.evaluation.held_out import HeldOut
    from penchant.evaluation.results import averaged

    if json and not split.is_given:
        raise pc.PenchantError(
            "--json prints the figures of --test. Add that, or use `penchant info MODEL --json`."
        )
    if output or not split.is_given:
        output = output or _unused_name(source)
        check_model_destination(output)
    data = read_and_tell(source, options)
    solver = chosen(data.feedback, **settings)
    options = for_other_files(options, data)
    uses_times = bool("half_life" in informed or settings.get("time_windows"))
    if not (uses_times or split.needs_times):
        data = replace(data, times=None)  # they take as much memory as all the rest
    split, watched = with_file_read(split, options), share_or_data(validation, options)
    extras = with_attributes_read(informed, options)

    def fit(rows: "pc.Interactions") -> "pc.Model":
        began = time.perf_counter()
        model = pc.fit(rows, solver, validation=watched, seed=seed, threads=threads, **extras)
        say(f"Trained on {len(rows):,} rows in {time.perf_counter() - began:.2f} s: {model.summary()}.")
        return model

    def measure(rows: "pc.Interactions", test: "pc.Interactions") -> "Evaluation":
        if not extras.keys() & {
            "user_features",
            "item_features",
        }:  # refuse a useless test set before the wait
            HeldOut.against(rows, test).check(count_repeats)
        model = fit(rows)
        if split.is_other_data:
            on_all_rows.append(model)
        return pc.evaluate(model, test, count_repeats=count_repeats, threads=threads)

    on_all_rows: list[pc.Model] = []
    if split.is_given:
        halves = split.of(data, seed, keep_times=uses_times)
        data = data if uses_times else replace(data, times=None)
        folds = list(starmap(measure, halves))
        evaluation = averaged(folds, str(split)) if split.folds else folds[0]
        print_json(evaluation) if json else print(evaluation)
    if output is None:
        say("Add -o FILE to save a model.")
        return
    (on_all_rows[0] if on_all_rows else fit(data)).save(output)
    say(f"Saved {output}.")


def check_model_destination(path: Path) -> None:
    """A slip of -o must not cost anyone their data."""
    from penchant.model.container import is_model

    check_writable(path)
    if path.exists() and path.stat().st_size and path.suffix != ".penchant" and not is_model(path):
        raise pc.PenchantError(
            f"{path} is not a model, and would be lost. Save to another name, such as my.penchant."
        )


def _unused_name(source: str) -> Path:
    stem = Path(source).name.split(".")[0].strip("-") or "model"
    names = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.penchant") for n in count(1))
    return next(name for name in names if not name.exists())
