"""How every command that trains a model saves it."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import penchant as pc
from penchant.atomic import check_writable, turn_at
from penchant.data.options import ReadOptions


def unused_name(source: str) -> Path:
    stem = Path(source.partition("*")[0]).name.split(".")[0].strip("-*") or "model"
    names = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.penchant") for n in count(1))
    return next(name for name in names if not name.exists())


def check_model_destination(path: Path) -> None:
    """A slip of -o must not cost anyone their data."""
    from penchant.model.container import is_model

    check_writable(path)
    if path.exists() and path.stat().st_size and path.suffix != ".penchant" and not is_model(path):
        raise pc.PenchantError(
            f"{path} is not a model, and would be lost. Save to another name, such as my.penchant."
        )


def save(model: "pc.Model", path: Path, options: ReadOptions) -> None:
    """After any update that is under way, and with the column options that a later one must be given."""
    if columns := column_options(options):
        model = replace(model, settings={**model.settings, "read_with": columns})
    with turn_at(path):
        model.save(path)


def column_options(options: ReadOptions) -> str:
    """Those that were given and that change what a row means, as they are typed."""
    names = "user_column", "item_column", "value_column", "missing"
    given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given.items())
