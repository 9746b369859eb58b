"""Options that several commands share, and the means to give a command a whole group of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Command = Callable[..., None]

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `penchant train` saved.")]
Length = Annotated[int, typer.Option("-n", help="How long each list is.")]
By = Annotated[
    Literal["blend", "rating", "preference"],
    typer.Option(help="Rank by all that the model learned, or by one part."),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Threads = Annotated[int | None, typer.Option(help="How many threads to use.  [default: all cores]")]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Work on the Dask cluster of this scheduler, or with `local` on new workers here.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Destination = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write to a .csv, .tsv, .parquet, .jsonl, .json or .xlsx file."),
]


@dataclass(frozen=True)
class Group:
    """Options, by name and annotation, that reach a command as the one value that `build` makes of them."""

    options: Mapping[str, Any]
    build: Callable[..., Any]


def grouped(**groups: Group) -> Callable[[Command], Command]:
    """Show each named parameter of a command as its group's options. `build` gets those that were given."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            for name, group in groups.items():
                values = {option: given.pop(option) for option in group.options}
                given[name] = group.build(
                    **{key: value for key, value in values.items() if value is not None}
                )
            command(**given)

        parameters = []
        for parameter in inspect.signature(command).parameters.values():
            members = groups[parameter.name].options.items() if parameter.name in groups else None
            spread = [
                parameter.replace(name=name, annotation=kind, default=None) for name, kind in members or ()
            ]
            parameters += spread or [parameter]
        gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gathered

    return decorate
