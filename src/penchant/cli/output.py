"""Results go to standard output or a file. Everything else goes to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from penchant.cli.options import Destination, Group, Json
from penchant.errors import PenchantError
from penchant.model.tables import aligned, printable

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Output:
    """Where a table goes: to a file, or printed as JSON, aligned on a terminal, or as CSV in a pipe."""

    output: Path | None = None
    json: bool = False

    def check(self, *inputs: Path | str | None) -> None:
        """Refuse a destination before any work is done for it."""
        from penchant.data.writing import check_destination

        if self.output:
            check_destination(self.output)
            for source in filter(None, inputs):
                if self.output.exists() and Path(source).exists() and self.output.samefile(source):
                    raise PenchantError(
                        f"{self.output} is also an input, and would be lost. Write to another file."
                    )

    @property
    def is_text(self) -> bool:
        """Whether the format has no numbers of its own."""
        return self.output.suffix.lower() in (".csv", ".tsv") if self.output else not self.json

    def write(self, frames: Iterable[pl.DataFrame], header: bool = True) -> None:
        from penchant.data.writing import write, write_stream

        if self.output:
            write(frames, self.output, header=header)
            say(f"Wrote {self.output}.")
        elif self.json or not sys.stdout.isatty():
            write_stream(frames, sys.stdout.buffer, "json" if self.json else "csv", header=header)
        else:
            for frame in frames:
                print(aligned(frame.to_dict(as_series=False), header))


OUTPUT = Group({"output": Destination, "json": Json}, Output)


def say(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2), flush=True)
