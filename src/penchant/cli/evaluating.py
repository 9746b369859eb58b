"""The command that measures a model."""

from typing import Annotated

import typer

import penchant as pc
from penchant.cli.inputs import for_other_files
from penchant.cli.options import By, Json, ModelFile, Threads, grouped
from penchant.cli.output import print_json
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.splits import CountRepeats, Relevant
from penchant.data.options import ReadOptions


@grouped(options=reading_options("feedback", "items", "weight_column"))
def evaluate(
    model_file: ModelFile,
    test: Annotated[str, typer.Argument(help="Rows that the model was not trained on.")],
    *,
    k: Annotated[
        list[int] | None, typer.Option("-k", help="The length of the lists. Repeatable.  [default: 10]")
    ] = None,
    relevant: Relevant = None,
    by: By = "blend",
    count_repeats: CountRepeats = False,
    threads: Threads = None,
    json: Json = False,
    options: ReadOptions,
) -> None:
    """Measure a model on a test set, beside simple baselines."""
    model = pc.load(model_file)
    rows = read_and_tell(test, for_other_files(options, model.data))
    evaluation = pc.evaluate(
        model, rows, k=k or 10, relevant=relevant, by=by, count_repeats=count_repeats, threads=threads
    )
    print_json(evaluation) if json else print(evaluation)
