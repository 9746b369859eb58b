"""What a contender is given and gives back. Run as a program, this is the process that one run happens in."""

import importlib
import pickle
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

THREADS = 2
LIST_LENGTH = 20

Value = TypeVar("Value")


class Rows(NamedTuple):
    """Users and items are numbers from 0 up."""

    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    time: np.ndarray
    """In seconds, or all 0."""


@dataclass(frozen=True)
class Split:
    train: Rows
    test: Rows

    @classmethod
    def load(cls, path: Path) -> "Split":
        with np.load(path) as arrays:
            return cls(
                *(Rows(*(arrays[f"{part}_{name}"] for name in Rows._fields)) for part in ("train", "test"))
            )

    def save(self, path: Path) -> None:
        np.savez(
            path,
            **{
                f"{part}_{name}": array
                for part, rows in vars(self).items()
                for name, array in rows._asdict().items()
            },
        )

    @property
    def shape(self) -> tuple[int, int]:
        return int(max(self.train.user.max(), self.test.user.max())) + 1, int(
            max(self.train.item.max(), self.test.item.max())
        ) + 1


@dataclass(frozen=True)
class Entrant:
    """A function of `ours`, `clusters` or `peers`, which takes a workload and these settings."""

    label: str
    function: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def is_peer(self) -> bool:
        return self.function.startswith("peers.")


@dataclass
class Result:
    seconds: float
    predictions: np.ndarray | None = None
    """One for each test row."""
    lists: np.ndarray | None = None
    """A row of items for each user, or a stack of such tables, of which the best is scored."""
    peak_bytes: int = 0


def timed(work: Callable[[], Value]) -> tuple[float, Value]:
    began = time.perf_counter()
    value = work()
    return time.perf_counter() - began, value


def timed_process(*command: Any, **options: Any) -> Result:
    seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True, **options))
    return Result(seconds, peak_bytes=1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)


def peak_bytes(process: int | str = "self") -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0])


def run() -> None:
    entrant, workload, outcome = pickle.load(sys.stdin.buffer)
    module, name = entrant.function.split(".")
    contender = getattr(importlib.import_module(f"benchmarks.{module}"), name)
    result = contender(Split.load(workload) if workload.suffix == ".npz" else workload, **entrant.settings)
    result.peak_bytes = result.peak_bytes or peak_bytes()
    outcome.write_bytes(pickle.dumps(result))


if __name__ == "__main__":
    run()
