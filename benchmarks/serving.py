"""`penchant serve` under wrk, with the default model of S9, beside an empty route on the same stack."""

import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.request import urlopen

import penchant as pc
from benchmarks import environment

CONNECTIONS = 16
SWAPS = 10
HEADER = (
    f"| Request, {CONNECTIONS} connections | Requests a second | Share of the empty route's | p99 | Errors |",
    "|---|--:|--:|--:|--:|",
)

# Lua expressions for a request. Each asks about a random user or item, so no answer could be remembered.
_USER, _ITEM = "users[math.random(#users)]", "items[math.random(#items)]"
_IDS = environment.WORK / "ids.lua"
_HISTORY = "{" + ", ".join(['"%d": 4'] * 10) + "}"


def _get(path: str, *numbers: str) -> str:
    return f"wrk.format('GET', string.format({', '.join([repr(path), *numbers])}))"


def _post(path: str, body: str) -> str:
    filled = f"string.format({', '.join([repr(body), *[_ITEM] * body.count('%d')])})"
    return f"wrk.format('POST', {path!r}, {{['Content-Type'] = 'application/json'}}, {filled})"


_EMPTY = _get("/empty?user=%d&n=10", _USER)
_BARE = _get("/bare?user=%d&n=10", _USER)
_RECOMMEND = _get("/recommend?user=%d&n=10", _USER)
_OTHERS = {
    "`POST /recommend`, a history of 10": _post("/recommend", f'{{"history": {_HISTORY}}}'),
    "The same, with reasons": _post("/recommend", f'{{"history": {_HISTORY}, "reasons": 2}}'),
    "`GET /predict`": _get("/predict?user=%d&item=%d", _USER, _ITEM),
    "`GET /similar`": _get("/similar?item=%d", _ITEM),
    "`GET /explain`": _get("/explain?user=%d&item=%d", _USER, _ITEM),
    "`GET /search`": _get("/search?q=%d", _ITEM),
}
_REPORT = """
function done(summary, latency)
  local e = summary.errors
  local errors = e.connect + e.read + e.write + e.status + e.timeout
  print("measured", summary.requests * 1e6 / summary.duration, latency:percentile(99) / 1e3, errors)
end
"""


@dataclass(frozen=True)
class Load:
    rate: float
    p99_ms: float
    errors: int

    def line(self, label: str, empty: "Load") -> str:
        share = self.rate / empty.rate
        return f"| {label} | {self.rate:,.0f} | {share:.2f} | {self.p99_ms:.1f} ms | {self.errors} |"


def lines() -> Iterator[str]:
    """A Markdown table."""
    if not shutil.which("wrk"):
        yield "Serving was skipped: wrk is not on the PATH."
        return
    models, served = _models(), environment.WORK / "served.penchant"
    shutil.copyfile(models[0], served)
    _write_ids(pc.load(models[0]))
    serve = ["-m", "penchant", "serve", str(served), "--port", "0"]
    yield from HEADER
    nothing = ["-m", "benchmarks.serving", "empty"]
    with _server(serve, "health") as (url, process), _server(nothing, "empty") as (empty_url, _):
        contenders = (empty_url, _EMPTY), (empty_url, _BARE), (url, _RECOMMEND)
        rounds = [[_load(*contender, seconds=2) for contender in contenders] for _ in range(3)]
        empty, bare, recommend = (_typical(loads) for loads in zip(*rounds, strict=True))
        yield empty.line("An empty FastAPI route", empty)
        yield bare.line("The same, skipping FastAPI's parameters as the server does", empty)
        yield recommend.line("`GET /recommend`", empty)
        for label, request in _OTHERS.items():
            yield _load(url, request, 1).line(label, empty)
        swapping, sizes = _swaps(url, process, models, served)
        memory = ", ".join(f"{sizes[n]:.0f} MB after {n}" for n in (0, 2, SWAPS // 2, SWAPS))
        yield swapping.line(f"`GET /recommend` across {SWAPS} swaps (memory: {memory})", empty)
    served.unlink()


def _models() -> list[Path]:
    """Two that differ, to swap."""
    paths = [environment.WORK / f"s9-seed-{seed}.penchant" for seed in (0, 1)]
    for seed, path in enumerate(paths):
        if not path.exists():
            from benchmarks import ours, workloads
            from benchmarks.contest import Split

            pc.fit(ours._loaded(Split.load(workloads.prepared("s9")), rated=True), seed=seed).save(path)
    return paths


def _write_ids(model: pc.Model) -> None:
    lists = (f"{name} = {{{','.join(map(str, getattr(model, name)))}}}" for name in ("users", "items"))
    _IDS.write_text("\n".join(lists))


@contextmanager
def _server(arguments: list[str], first_path: str) -> Iterator[tuple[str, int]]:
    """Its address and its process id, once it answers."""
    variables = {name: value for name, value in os.environ.items() if name != "PENCHANT_TOKEN"}
    command = [sys.executable, *arguments]
    with subprocess.Popen(
        command, cwd=environment.ROOT, env=variables, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            urlopen(f"{url}/{first_path}").close()
            yield url, server.pid
        finally:
            server.terminate()


def _version(url: str) -> str:
    with urlopen(f"{url}/health") as answer:
        return json.load(answer)["version"]


def _wrk(url: str, request: str, seconds: int) -> subprocess.Popen[str]:
    script = environment.WORK / "request.lua"
    script.write_text(f"dofile([[{_IDS}]])\nfunction request() return {request} end\n{_REPORT}")
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", script, url]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def _measured(wrk: subprocess.Popen[str]) -> Load:
    rate, p99, errors = wrk.communicate()[0].partition("measured")[2].split()
    return Load(float(rate), float(p99), int(errors))


def _load(url: str, request: str, seconds: int) -> Load:
    time.sleep(0.2)  # the last run leaves requests in the server, which would delay the first of this one
    return _measured(_wrk(url, request, seconds))


def _typical(loads: tuple[Load, ...]) -> Load:
    """The median rate, the worst p99, and every error."""
    worst = replace(max(loads, key=lambda load: load.p99_ms), errors=sum(load.errors for load in loads))
    return replace(worst, rate=statistics.median(load.rate for load in loads))


def _swaps(url: str, process: int, models: list[Path], served: Path) -> tuple[Load, list[float]]:
    """Each model is copied over the last in place, as `cp` would. Also the memory before and after each."""
    wrk, sizes = _wrk(url, _RECOMMEND, 120), [_megabytes(process)]
    for swap in range(1, SWAPS + 1):
        former = _version(url)
        shutil.copyfile(models[swap % 2], served)
        while _version(url) == former:
            if wrk.poll() is not None:
                sys.exit("The server did not take the new model.")
            time.sleep(0.05)
        time.sleep(0.1)
        sizes.append(_megabytes(process))
    wrk.send_signal(signal.SIGINT)
    return _measured(wrk), sizes


def _megabytes(process: int) -> float:
    """Resident, the mapped model included."""
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e6


def _serve_nothing() -> None:
    """FastAPI, the guard and Uvicorn as `penchant serve` has them, with a route that does nothing."""
    import uvicorn
    from fastapi import FastAPI, Response

    from penchant.cli.serving import LOOPBACK, url_of
    from penchant.serve import running
    from penchant.serve.app import QuickRoute
    from penchant.serve.guard import Access, Guard

    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, Access())

    @app.get("/empty")
    async def empty() -> Response:
        return Response()

    app.router.add_api_route("/bare", empty, route_class_override=QuickRoute)

    listener = running.listen(LOOPBACK, 0)
    print(url_of(listener), file=sys.stderr)
    uvicorn.Server(running.configuration(lambda: app, workers=1, access_log=False)).run([listener])


if __name__ == "__main__":
    if sys.argv[1:] == ["empty"]:
        _serve_nothing()
    else:
        for text in lines():
            print(text, flush=True)
