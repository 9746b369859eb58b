"""The command that searches for settings."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.cli.inputs import INFORMED, Source, for_other_files, with_attributes_read
from penchant.cli.options import Group, Json, Seed, Threads, grouped
from penchant.cli.output import print_json, say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.saving import check_model_destination, save
from penchant.cli.settings import SOLVER, as_options, space_from
from penchant.cli.splits import WAYS_TO_SPLIT, CountRepeats, Relevant, share_or_data
from penchant.data.options import ReadOptions
from penchant.solvers import chosen

if TYPE_CHECKING:
    from penchant.tuning.tuned import Tuned

_FOLDS = Annotated[int | None, typer.Option(metavar="K", help="Measure each trial on K random folds.")]


@grouped(
    split=Group({**WAYS_TO_SPLIT, "folds": _FOLDS}, dict),
    informed=INFORMED,
    settings=SOLVER,
    options=reading_options(),
)
def tune(
    source: Source,
    *,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the best settings' model of all of DATA.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(help="How many settings to try.  [default: 50, unless --seconds is given]")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="How long to search.")] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as mae or recall@20.  [default: rmse, or ndcg@10]"),
    ] = None,
    space: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING=VALUES",
            help="Choices as factors=16,64 or a range as regularization=0.01:0.3. Repeatable.  "
            "[default: the solver's own]",
        ),
    ] = None,
    validation: Annotated[
        str | None,
        typer.Option(metavar="SHARE|FILE", help="The rows that trials are measured on.  [default: 0.2]"),
    ] = None,
    split: Mapping[str, Any],
    relevant: Relevant = None,
    count_repeats: CountRepeats = False,
    informed: Mapping[str, Any],
    settings: Mapping[str, Any],
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
    options: ReadOptions,
) -> None:
    """Search for a solver's best settings.

    Settings that you give stay as they are. --test, --since and --last set aside rows that the search never
    sees, and measure the winner on them. Ctrl-C ends the search and keeps the best so far.
    """
    search, searched = pc.tune, space_from(space or [])  # a missing extra is named before any data is read
    if output:
        check_model_destination(output)
    data = read_and_tell(source, options)
    options = for_other_files(options, data)
    tuned = search(
        data,
        chosen(data.feedback, **settings),
        space=searched or None,
        keep=settings.keys() - {"solver"},
        metric=metric,
        trials=trials,
        seconds=seconds,
        validation=share_or_data(validation, options),
        relevant=relevant,
        count_repeats=count_repeats,
        seed=seed,
        threads=threads,
        **{**split, "test": share_or_data(split.get("test"), options)},
        **with_attributes_read(informed, options),
    )
    say(f"For penchant train: {as_options(tuned.solver)}")
    if json:
        print_json(_facts(tuned))
    else:
        print(tuned, flush=True)
        if tuned.evaluation:
            print(f"\nOn the test set:\n{tuned.evaluation}", flush=True)
    if output:
        save(tuned.model, output, options)
    say(f"Saved {output}." if output else "Add -o FILE to save a model.")


def _facts(tuned: "Tuned") -> dict[str, Any]:
    return {
        "settings": {"solver": tuned.solver.name, **asdict(tuned.solver)},
        "metric": tuned.metric,
        "score": tuned.score,
        "untuned_score": tuned.untuned_score,
        "interrupted": tuned.interrupted,
        "evaluation": tuned.evaluation,
        "trials": tuned.trials.to_polars().to_dicts(),
    }
