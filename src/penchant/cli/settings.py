"""A solver's settings as words on a command line."""

import shlex
from contextlib import suppress
from typing import Annotated, Any, Literal

import typer

from penchant.cli.options import Group
from penchant.errors import PenchantError
from penchant.solvers import SOLVERS
from penchant.solvers.solver import Solver, settings_of


def _solver_options() -> dict[str, Any]:
    names = Literal[tuple(SOLVERS)]  # type: ignore[valid-type]
    options: dict[str, Any] = {"solver": Annotated[names | None, typer.Option(help="How to train.")]}
    for solver in SOLVERS.values():
        for setting in settings_of(solver):
            options[setting.name] = Annotated[setting.kind | None, typer.Option(help=setting.meaning)]
    return options


SOLVER = Group(_solver_options(), dict)
"""The solver's name and settings, as far as they were given."""


def solver_from(words: str) -> Solver:
    """From "sgd", or "sgd factors=64 epochs=40"."""
    from penchant.training.choosing import solver_named

    name, *settings = words.split() or [""]
    return solver_named(name, {key: _value(text) for key, text in map(_assignment, settings)})


def space_from(assignments: list[str]) -> dict[str, Any]:
    """From "factors=16,64" for choices, and "regularization=0.01:0.3" for a range."""
    space: dict[str, Any] = {}
    for name, text in map(_assignment, assignments):
        is_range = text.count(":") == 1
        space[name] = (tuple if is_range else list)(map(_value, text.split(":" if is_range else ",")))
    return space


def as_options(solver: Solver) -> str:
    """What `penchant train` takes to make this solver."""
    from penchant.tuning.settings import changed_settings

    words = ["--solver", solver.name]
    for name, value in changed_settings(solver).items():
        option = name.replace("_", "-")
        words += (
            [f"--{'' if value else 'no-'}{option}"]
            if isinstance(value, bool)
            else [f"--{option}", str(value)]
        )
    return shlex.join(words)


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not value:
        raise PenchantError(f"Write a setting with its value, as in factors=64, not {text!r}.")
    return name.strip().replace("-", "_"), value


def _value(text: str) -> Any:
    """A number, true, false or none; or else the text itself."""
    for read in (int, float):
        with suppress(ValueError):
            return read(text)
    return {"true": True, "false": False, "none": None}.get(text.strip().lower(), text.strip())
