"""The commands that put questions to a model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

import penchant as pc
from penchant.cli.clusters import clustered
from penchant.cli.options import By, Cluster, Length, ModelFile, Threads, grouped
from penchant.cli.output import OUTPUT, Output, say
from penchant.cli.reading import reading_options
from penchant.data.options import ReadOptions

if TYPE_CHECKING:
    from penchant.model.results import Lists

History = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Items for someone new, from a file of ids or titles and their ratings."
    ),
]
Allow = Annotated[str | None, typer.Option(metavar="FILE", help="List only the ids in this file.")]
Deny = Annotated[str | None, typer.Option(metavar="FILE", help="Never list the ids in this file.")]


@grouped(output=OUTPUT)
def recommend(
    model_file: ModelFile,
    *,
    user: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Items for this user. Repeatable.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Items for every user.")] = False,
    item: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Users for this item. Repeatable.")
    ] = None,
    history: History = None,
    n: Length = 10,
    by: By = "blend",
    allow: Allow = None,
    deny: Deny = None,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="List what a user has already seen too.")
    ] = False,
    threads: Threads = None,
    cluster: Cluster = None,
    output: Output,
) -> None:
    """List the best unseen items for users."""
    if sum(map(bool, (user or history, everyone, item))) != 1:
        raise pc.PenchantError(
            "Say whom the lists are for, with one of --user ID, --all, --history FILE and --item ID."
        )
    rules = {
        "by": by,
        "include_seen": include_seen,
        "threads": threads,
        **_filters(allow, deny, "user" if item else "item"),
    }
    if cluster:
        if not (everyone and output.output):
            raise pc.PenchantError(
                "A cluster writes every user's list into a folder. Add --all and -o FOLDER."
            )
        with clustered(cluster, threads) as client:
            from penchant.cluster import recommend_all

            recommend_all(model_file, output.output, client, n, **rules)
        say(f"Wrote {output.output}.")
        return
    output.check(model_file, history, allow, deny)
    model = pc.load(model_file)
    blocks: Iterable[Lists]
    if history:
        person = user[0] if user and len(user) == 1 else user
        blocks = [model.recommend(person, n, history=_history(history), **rules)]
    else:
        blocks = [model.best_users(item, n, **rules)] if item else model.recommend_in_blocks(user, n, **rules)
    output.show(blocks)


@grouped(
    output=OUTPUT,
    options=reading_options("value_column", "weight_column", "layout", "missing", "feedback", "items"),
)
def predict(
    model_file: ModelFile,
    pairs: Annotated[
        str, typer.Argument(help="A table with a user and an item in each row, or - for a pipe.")
    ],
    *,
    clip: Annotated[bool, typer.Option(help="Keep predictions within the range of the ratings.")] = True,
    interval: Annotated[
        float | None,
        typer.Option(help="Add a standard deviation, and bounds that hold this share, such as 0.9."),
    ] = None,
    output: Output,
    options: ReadOptions,
) -> None:
    """Predict the rating of each pair of a user and an item."""
    from penchant.data.readers.queries import read_pairs

    output.check(model_file, pairs)
    model = pc.load(model_file)
    ratings = model.parts.ratings
    if interval is not None and not (ratings and ratings.uncertainty):
        raise pc.PenchantError(
            "Only the bayes solver gives intervals. Leave --interval out, or train with that."
        )
    level = 0.9 if interval is None else interval
    users, items, times = read_pairs(pairs, options, timed=bool(ratings and ratings.moods))
    when = None if times is None else times.astype("datetime64[us]")
    table = model.predict(users, items, times=when, clip=clip, details=True, interval=level)
    if fallbacks := table["fallback"].sum():
        say(f"{fallbacks:,} of {len(table):,} pairs have an unknown user or item: see `fallback`.")
    output.write([table.to_polars().drop([] if interval else ["std", "low", "high"], strict=False)])


@grouped(output=OUTPUT)
def similar(
    model_file: ModelFile,
    items: Annotated[
        list[str] | None, typer.Argument(metavar="[ITEM]...", help="An item's id or title.")
    ] = None,
    *,
    item: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="The same as ITEM. Repeatable.")
    ] = None,
    user: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Users like this one. Repeatable.")
    ] = None,
    n: Length = 10,
    allow: Allow = None,
    deny: Deny = None,
    output: Output,
) -> None:
    """List the items most like an item, or the users most like a user."""
    items = [*(items or ()), *(item or ())]
    if bool(items) == bool(user):
        raise pc.PenchantError("Name either an item, or a user with --user ID.")
    output.check(model_file, allow, deny)
    model = pc.load(model_file)
    find = model.similar_users if user else model.similar_items
    output.show([find(user or items, n, **_filters(allow, deny, "user" if user else "item"))])


@grouped(output=OUTPUT)
def explain(
    model_file: ModelFile,
    *,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Whom the item is for.")] = None,
    item: Annotated[str, typer.Option(metavar="ID", help="The item's id or title.")],
    history: History = None,
    n: Annotated[int, typer.Option("-n", help="How many items of the history to show.")] = 5,
    by: By = "blend",
    output: Output,
) -> None:
    """Show why a user gets an item: the terms that add up to its score."""
    if user is None and history is None:
        raise pc.PenchantError("Say whom the item is for, with --user ID or --history FILE.")
    output.check(model_file, history)
    explanation = pc.load(model_file).explain(user, item, n, history=_history(history), by=by)
    output.show([explanation])
    say(explanation.summary())


def _history(path: str | None) -> Any:
    if path is None:
        return None
    from penchant.data.readers.queries import read_history

    return read_history(path, ReadOptions())


def _filters(allow: str | None, deny: str | None, role: str) -> dict[str, Any]:
    if allow is None and deny is None:
        return {}
    from penchant.data.readers.queries import read_ids

    return {
        name: read_ids(path, role) for name, path in (("allow", allow), ("deny", deny)) if path is not None
    }
