"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer

import penchant as pc
from penchant.cli.destinations import check_not_read
from penchant.cli.inputs import for_other_files
from penchant.cli.options import By, ModelFile, Threads, grouped
from penchant.cli.output import say
from penchant.cli.reading import read_and_tell, reading_options
from penchant.cli.splits import CountRepeats, Relevant
from penchant.data.options import ReadOptions


@grouped(options=reading_options("feedback", "items", "weight_column"))
def report(
    model_file: ModelFile,
    test: Annotated[str | None, typer.Argument(help="Rows that the model was not trained on.")] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("report.html"),
    user: Annotated[
        list[str] | None, typer.Option(help="Show this user's list, with reasons. Repeatable.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="The heading.  [default: the model's file name]")] = None,
    k: Annotated[int, typer.Option("-k", help="The length of the lists that are measured.")] = 10,
    relevant: Relevant = None,
    by: By = "blend",
    count_repeats: CountRepeats = False,
    threads: Threads = None,
    options: ReadOptions,
) -> None:
    """Write one page on how good a model is, where it fails and why it recommends what it does."""
    from penchant.reporting.page import check_destination

    check_destination(output)
    check_not_read(output, model_file, test)
    model = pc.load(model_file)
    rows = None if test is None else read_and_tell(test, for_other_files(options, model.data))
    page = pc.report(
        model,
        rows,
        users=user,
        title=title or model_file.name,
        k=k,
        relevant=relevant,
        by=by,
        count_repeats=count_repeats,
        threads=threads,
    )
    page.save(output)
    say(f"Wrote {output}.")
