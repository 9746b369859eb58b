"""Results go to standard output or a file. Everything else goes to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from penchant.cli.destinations import check_not_read
from penchant.cli.options import Destination, Group, Json
from penchant.model.tables import Table, aligned, printable

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Output:
    """Where a table goes: to a file, or printed as JSON, aligned on a terminal, or as CSV in a pipe."""

    output: Path | None = None
    json: bool = False

    def check(self, *inputs: Path | str | None) -> None:
        """Refuse a destination before any work is done for it."""
        if self.output:
            from penchant.data.writing import check_destination

            check_destination(self.output)
            check_not_read(self.output, *inputs)

    @property
    def is_text(self) -> bool:
        """Whether the format has no numbers of its own."""
        return self.output.suffix.lower() in (".csv", ".tsv") if self.output else not self.json

    def show(self, tables: Iterable[Table]) -> None:
        """As `write`. A terminal is spared the wait for Polars."""
        if self._is_terminal:
            for table in tables:
                print(aligned({name: column.tolist() for name, column in table.columns.items()}))
        else:
            self.write(table.to_polars() for table in tables)

    def write(self, frames: Iterable[pl.DataFrame], header: bool = True) -> None:
        from penchant.data.writing import write, write_stream

        if self.output:
            write(frames, self.output, header=header)
            say(f"Wrote {self.output}.")
        elif not self._is_terminal:
            write_stream(frames, sys.stdout.buffer, "json" if self.json else "csv", header=header)
        else:
            for frame in frames:
                print(aligned(frame.to_dict(as_series=False), header))

    @property
    def _is_terminal(self) -> bool:
        return not (self.output or self.json) and sys.stdout.isatty()


OUTPUT = Group({"output": Destination, "json": Json}, Output)


def say(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2), flush=True)
