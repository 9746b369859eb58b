"""The commands that show what a model holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import penchant as pc
from penchant.cli.options import Json, ModelFile, grouped
from penchant.cli.output import OUTPUT, Output, print_json
from penchant.model.tables import aligned

if TYPE_CHECKING:
    import polars as pl


def info(model_file: ModelFile, json: Json = False) -> None:
    """Describe a model: its data, its settings and how training went."""
    model = pc.load(model_file)
    data, ratings, history = model.data, model.parts.ratings, list(model.history)
    facts: dict[str, Any] = {
        "feedback": data.feedback,
        "rows": len(data),
        "users": len(data.users),
        "items": len(data.items),
    }
    facts["titles"] = data.titles is not None
    facts["weights"] = len(data.by_user.weights) > 0
    if descriptions := model.parts.descriptions:
        facts["new_users"] = int(descriptions.users[data.by_user.counts() == 0].sum())
        facts["new_items"] = int(descriptions.items[data.by_user.column_counts() == 0].sum())
    if ratings:
        facts |= {
            "lowest": ratings.low,
            "highest": ratings.high,
            "mean": data.by_user.mean(),
            "fallback": ratings.mean,
        }
    facts |= model.settings
    if json:
        print_json({**facts, "history": history})
        return
    facts |= {
        name: value for name, value in history[facts.get("kept_epoch", 0) - 1].items() if name != "epoch"
    }
    shown = [
        "not set" if value is None else f"{value:g}" if isinstance(value, float) else value
        for value in facts.values()
    ]
    print(aligned({"fact": [name.replace("_", " ") for name in facts], "value": shown}, header=False))


@grouped(output=OUTPUT)
def export(
    model_file: ModelFile,
    *,
    only: Annotated[Literal["users", "items"] | None, typer.Option(help="Leave out the other side.")] = None,
    output: Output,
) -> None:
    """Write each user's and item's bias and factors, with its id."""
    output.check(model_file)
    output.write(_vectors(pc.load(model_file), [only[:-1]] if only else ["user", "item"]))


def _vectors(model: "pc.Model", roles: list[str]) -> "Iterator[pl.DataFrame]":
    import polars as pl

    ratings, preferences = model.parts.ratings, model.parts.preferences
    names = ["biases", "factors"] * bool(ratings) + ["preferences"] * bool(preferences)
    for role in roles:
        first, *others = (getattr(model, f"{role}_{name}").to_polars() for name in names)
        frame = first.hstack([column for other in others for column in other.drop(role)])
        if preferences:
            _, biases = preferences.vectors(role, slice(None))
            frame.insert_column(frame.columns.index("preference_1"), pl.Series("preference_bias", biases))
        ids = frame[role].cast(pl.String) if len(roles) > 1 else frame[role]
        yield from frame.select(pl.lit(role).alias("kind"), ids.alias("id"), pl.exclude(role)).iter_slices()
