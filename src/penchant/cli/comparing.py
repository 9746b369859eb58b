"""The command that compares solvers."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.cli.inputs import INFORMED, Source, for_other_files, with_attributes_read
from penchant.cli.options import Seed, Threads, grouped
from penchant.cli.output import OUTPUT, Output, say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.settings import solver_from
from penchant.cli.splits import SPLIT, CountRepeats, Relevant, with_file_read
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.data.splitting import Split


@grouped(split=SPLIT, informed=INFORMED, output=OUTPUT, options=reading_options())
def compare(
    source: Source,
    *,
    solvers: Annotated[
        list[str] | None,
        typer.Option(
            "--solver",
            metavar="NAME",
            help="A solver, perhaps with settings: sgd, or 'sgd factors=64 epochs=40'. Repeatable.  "
            "[default: all that suit the data]",
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="Such as rmse or ndcg@20. Repeatable."),
    ] = None,
    split: "Split",
    relevant: Relevant = None,
    count_repeats: CountRepeats = False,
    informed: Mapping[str, Any],
    seed: Seed = 0,
    threads: Threads = None,
    output: Output,
    options: ReadOptions,
) -> None:
    """Measure solvers and baselines on the same splits: five folds unless told otherwise."""
    test_file = split.test if split.is_other_data else None
    output.check(
        source, options.items, test_file, informed.get("user_features"), informed.get("item_features")
    )
    contenders = [solver_from(each) for each in solvers] if solvers else None
    data = read_and_tell(source, options)
    split = with_file_read(split, for_other_files(options, data))
    table = pc.compare(
        data,
        contenders,
        metrics=metrics,
        relevant=relevant,
        count_repeats=count_repeats,
        seed=seed,
        threads=threads,
        **{name: getattr(split, name) for name in SPLIT.options},
        **with_attributes_read(informed, options),
    )
    if not (output.output or output.json) and sys.stdout.isatty():
        print(table)
    else:
        say(table.protocol)
        output.write([table.to_polars()])
