"""Run the rows, each contender in turn and in a process of its own, and print a table."""

import argparse
import os
import pickle
import platform
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import environment, workloads
from benchmarks.contest import Entrant, Result
from benchmarks.rows import ROWS, Row
from benchmarks.scoring import quality

HEADER = """
| Row | Contender | Median time | Peer ÷ Penchant | Held-out quality | Peak memory |
|---|---|--:|--:|---|--:|"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="the starts of the names of the rows to run")
    parser.add_argument("--repeats", type=int, help="runs of each contender (default: the row's own)")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if row.name.startswith(tuple(arguments.rows or [""]))]
    if arguments.list or not rows:
        print(*(row.name for row in rows or ROWS), sep="\n")
        return
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n{HEADER}")
    for row in rows:
        try:
            print(*_lines(row, arguments.repeats or row.repeats), sep="\n", flush=True)
        except workloads.MissingDataError as missing:
            print(f"| {row.name} | skipped: {missing} | | | | |")


def _lines(row: Row, repeats: int) -> Iterator[str]:
    workload = workloads.prepared(row.workload)
    runs = [[_run(entrant, workload) for entrant in row.entrants] for _ in range(repeats)]
    times = [statistics.median(result.seconds for result in results) for results in zip(*runs, strict=True)]
    for n, (entrant, results) in enumerate(zip(row.entrants, zip(*runs, strict=True), strict=True)):
        ratio = f"{times[n] / times[0]:.1f}\N{MULTIPLICATION SIGN}" if entrant.is_peer and row.timed else ""
        memory = max(result.peak_bytes for result in results) / 1e6
        cells = (
            "" if n else row.name,
            entrant.label,
            _duration(times[n]),
            ratio,
            quality(results[0], workload, row.metric),
        )
        yield f"| {' | '.join(cells)} | {memory:,.0f} MB |"


def _run(entrant: Entrant, workload: Path) -> Result:
    python = environment.peers_python() if entrant.is_peer else sys.executable
    outcome = environment.WORK / "result.pickle"
    job = pickle.dumps((entrant, workload, outcome))
    done = subprocess.run(
        [python, "-m", "benchmarks.contest"], input=job, env=environment.variables(), capture_output=True
    )
    if done.returncode:
        sys.exit(f"{entrant.label} failed:\n{done.stderr.decode()}")
    result: Result = pickle.loads(outcome.read_bytes())
    return result


def _duration(seconds: float) -> str:
    size, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * size:.3g} {unit}"


main()
