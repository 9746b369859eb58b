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

from benchmarks import environment, record, workloads
from benchmarks.contest import Entrant, Result
from benchmarks.record import Figures
from benchmarks.rows import ROWS, Row
from benchmarks.scoring import quality

HEADER = """
| Row | Contender | Median time | Peer ÷ Penchant | Held-out quality | Peak memory |
|---|---|--:|--:|---|--:|"""


TABLES = "serving", "clusters", "breadth"
"""Modules that print a table of their own, which are named like rows."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="the starts of the names of the rows to run")
    parser.add_argument("--repeats", type=int, help="runs of each contender (default: the row's own)")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    arguments = parser.parse_args()
    starts = tuple(arguments.rows or [""])
    rows, tables = (
        [row for row in ROWS if row.name.startswith(starts)],
        [each for each in TABLES if each.startswith(starts)],
    )
    if arguments.list or not (rows or tables):
        print(*(row.name for row in ROWS), *TABLES, sep="\n")
        return
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n{HEADER}")
    for row in rows:
        try:
            figures = _measured(row, arguments.repeats or row.repeats)
        except (workloads.MissingDataError, ChildProcessError) as reason:
            print(f"| {row.name} | skipped: {reason} | | | | |")
            continue
        record.keep(row.name, figures)
        print(*_lines(row, figures), sep="\n", flush=True)
    for name in tables:
        print(flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=environment.variables())


def _measured(row: Row, repeats: int) -> list[Figures]:
    workload = workloads.prepared(row.workload)
    runs = [[_run(entrant, workload) for entrant in row.entrants] for _ in range(repeats)]
    return [
        Figures(
            entrant.label,
            entrant.is_peer,
            statistics.median(result.seconds for result in results),
            quality(results[0], workload, row.metric),
            max(result.peak_bytes for result in results),
        )
        for entrant, results in zip(row.entrants, zip(*runs, strict=True), strict=True)
    ]


def _lines(row: Row, figures: list[Figures]) -> Iterator[str]:
    for n, each in enumerate(figures):
        ratio = (
            f"{each.seconds / figures[0].seconds:.1f}\N{MULTIPLICATION SIGN}"
            if each.is_peer and row.timed
            else ""
        )
        cells = "" if n else row.name, each.label, _duration(each.seconds), ratio, each.quality
        yield f"| {' | '.join(cells)} | {each.peak_bytes / 1e6:,.0f} MB |"


def _run(entrant: Entrant, workload: Path) -> Result:
    python = environment.peers_python() if entrant.is_peer else sys.executable
    outcome = environment.WORK / "result.pickle"
    job = pickle.dumps((entrant, workload, outcome))
    done = subprocess.run(
        [python, "-m", "benchmarks.contest"], input=job, env=environment.variables(), capture_output=True
    )
    if done.returncode:
        print(done.stderr.decode(), file=sys.stderr)
        raise ChildProcessError(f"{entrant.label} failed")
    result: Result = pickle.loads(outcome.read_bytes())
    return result


def _duration(seconds: float) -> str:
    size, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * size:.3g} {unit}"


main()
