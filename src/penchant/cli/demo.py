"""The whole job on a generated sample."""

from pathlib import Path
from typing import Annotated

import typer

import penchant as pc
from penchant.cli.options import Seed
from penchant.cli.training import check_model_destination
from penchant.model.tables import aligned


def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the model, to try other commands on.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """See the whole job done on a built-in sample, offline."""
    if output:
        check_model_destination(output)
    data = pc.sample(seed)
    print(f"A synthetic sample, with invented films. {data.summary()}.", flush=True)
    train, test = data.split(test=0.2, seed=seed)
    model = pc.fit(train, seed=seed)
    print(f"\nTrained on four fifths: {model.summary()}.\nOn the other fifth, beside simple baselines:\n")
    print(pc.evaluate(model, test))

    user = model.users[0]
    seen = model.seen(user)
    favourites = seen["value"].argsort(kind="stable")[::-1][:5]
    print(f"\nUser {user} liked these most:\n")
    stars = [f"{value:g}" for value in seen["value"][favourites]]
    print(aligned({"rating": stars, "title": seen["title"][favourites].tolist()}))
    print("\nand is recommended these:\n")
    lists = model.recommend(user, n=5)
    print(aligned({name: lists[name].tolist() for name in ("rank", "prediction", "title")}))
    if output:
        model.save(output)
        print(f"\nSaved {output}. Try: penchant recommend {output} --user {user}")
    else:
        print("\nNow your own file: penchant train ratings.csv --test 0.2 -o my.penchant")
