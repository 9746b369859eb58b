"""The whole job on a generated sample."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import penchant as pc
from penchant.cli.options import Seed
from penchant.cli.output import say
from penchant.cli.saving import check_model_destination, save
from penchant.cli.serving import LOOPBACK, PORT, Port, url_of
from penchant.data.options import ReadOptions
from penchant.extras import needing
from penchant.model.tables import aligned


def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the model, to try other commands on.")
    ] = None,
    seed: Seed = 0,
    serve: Annotated[bool, typer.Option("--serve", help="Then open a page to try the model on.")] = False,
    port: Port = PORT,
) -> None:
    """See the whole job done on a built-in sample, offline."""
    if output:
        check_model_destination(output)
    if serve:
        _show_and_serve(output, seed, port)
        return
    _show(output, seed)
    if not output:
        print("\nNow your own file: penchant train ratings.csv --test 0.2 -o my.penchant")


def _show_and_serve(output: Path | None, seed: int, port: int) -> None:
    import webbrowser
    from tempfile import TemporaryDirectory
    from threading import Thread

    with needing("serve"):
        from penchant.serve import running
        from penchant.serve.guard import Access

    def open_page() -> None:
        say(f"\nTry it at {url_of(listener)}  (Ctrl-C stops it)")
        # Opening a text browser does not return until it quits.
        Thread(target=webbrowser.open, args=[url_of(listener)], daemon=True).start()

    with running.listen(LOOPBACK, port) as listener, TemporaryDirectory(prefix="penchant-demo-") as folder:
        model, path = _show(output, seed), output or Path(folder, "demo.penchant")
        if not output:
            model.save(path)
        sys.stdout.flush()
        running.serve(path, listener, Access(), open_page)


def _show(output: Path | None, seed: int) -> "pc.Model":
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
        save(model, output, ReadOptions())
        print(f"\nSaved {output}. Try: penchant recommend {output} --user {user}")
    return model
