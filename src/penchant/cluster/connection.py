"""Reaching a cluster, and waiting on it without ever hanging."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from typing import Any

from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError

from penchant.errors import PenchantError
from penchant.kernels.pool import thread_count

CONNECTING_SECONDS, PATIENCE_SECONDS = 10, 60
"""How long to wait for the scheduler to answer, and for any worker to be at work."""
LOOPBACK = "127.0.0.1"
LOSSES = FutureCancelledError, OSError, KeyError
"""What using a worker that has just died raises. The scheduler answers its address with a `KeyError`."""

_checked: set[Client] = set()
"""The clients that are `connected` now. Workers come and go, so a later job checks again."""


@contextmanager
def connected(cluster: Any, threads: int | None = None) -> Iterator[Client]:
    """A checked client, from a client, a Dask cluster, a scheduler's address, or "local".

    "local" starts a worker on this machine for each of `threads`, and stops them afterwards.
    """
    with ExitStack() as closing:
        if isinstance(cluster, str) and cluster == "local":
            cluster = closing.enter_context(_local(thread_count(threads)))
        client = cluster if isinstance(cluster, Client) else closing.enter_context(_client(cluster))
        with _plain_errors(client):
            if client not in _checked:
                _check_versions(client)
                _checked.add(client)
                closing.callback(_checked.discard, client)
            yield client


@contextmanager
def _plain_errors(client: Client) -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise PenchantError(
            "Workers died again and again at one task, most likely for want of memory. "
            "Give each more memory or fewer threads, or add workers."
        ) from error
    except Exception as error:
        if not isinstance(error, PenchantError) and not _is_connected(client):
            raise _lost() from error
        raise


def results(client: Client, futures: Sequence[Future]) -> list[Any]:
    finish(client, futures)
    [gathered] = together(client, [client.gather(list(futures), asynchronous=True)])
    return list(gathered)


def together(client: Client, transfers: Sequence[Coroutine[Any, Any, Any]]) -> list[Any]:
    """Run a client's asynchronous calls at once. A worker can be lost in one, so this wait is watched too."""
    running = [asyncio.run_coroutine_threadsafe(each, client.loop.asyncio_loop) for each in transfers]
    try:
        _watch(client, running, lambda: None)
        return [each.result() for each in running]
    finally:
        for each in running:
            each.cancel()


def finish(client: Client, futures: Sequence[Future]) -> None:
    def raise_any_error() -> None:
        for future in futures:
            if future.status == "error":
                raise future.exception()

    _watch(client, futures, raise_any_error)


def preferring(worker: str | None) -> dict[str, Any]:
    """The options that send a task to a worker for as long as it lives."""
    return {"workers": [worker], "allow_other_workers": True} if worker else {}


def thread_total(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def _watch(client: Client, futures: Sequence[Any], check: Callable[[], None]) -> None:
    """Wait while any worker is at work, with a `check` each second. Dask alone would wait for ever."""
    last_seen = time.monotonic()
    for future in futures:
        while not future.done():
            try:
                future.exception(timeout=1)
            except TimeoutError:
                check()
                if _running(client):
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > PATIENCE_SECONDS:
                    raise _no_workers() from None
    check()
    if not _is_connected(client):
        raise _lost()


def _running(client: Client) -> bool:
    """Whether any worker is alive, and not paused at its memory limit."""
    if not _is_connected(client):
        raise _lost()
    workers = client.scheduler_info(n_workers=-1).get("workers", {})
    return any(worker["status"] == "running" for worker in workers.values())


def _is_connected(client: Client) -> bool:
    return bool(client.status == "running" and client.scheduler_comm and not client.scheduler_comm.closed())


def _local(workers: int) -> LocalCluster:
    any_port = f"{LOOPBACK}:0"
    try:
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=any_port,
            worker_dashboard_address=any_port,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            preload="import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)",  # Ctrl-C is the caller's
        )
    except RuntimeError as error:
        raise PenchantError(
            "The local workers did not start. They import the script that starts them, so keep its work "
            'under `if __name__ == "__main__":`.'
        ) from error


def _client(cluster: Any) -> Client:
    if not isinstance(cluster, str) and not hasattr(cluster, "scheduler_address"):
        raise PenchantError(
            f'cluster must be a Dask client, a scheduler\'s address or "local", not {cluster!r}.'
        )
    try:
        is_near = isinstance(cluster, LocalCluster)
        return Client(cluster, timeout=CONNECTING_SECONDS, set_as_default=False, direct_to_workers=is_near)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise PenchantError(
            f"Cannot reach a Dask scheduler at {cluster}: {str(error).partition(chr(10))[0]}. "
            'Give an address such as tcp://HOST:8786, or "local".'
        ) from error


def _check_versions(client: Client) -> None:
    """Tasks are pickled, so every process must run the same code. Asking needs nothing but Python."""
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        raise _no_workers() from None
    for name in ("penchant", "distributed"):
        where = f"{name}:__version__"
        theirs = client.run(resolve_name, where, on_error="return")
        try:
            theirs["the scheduler"] = client.run_on_scheduler(resolve_name, where)
        except ImportError as error:
            theirs["the scheduler"] = error
        for process, version in theirs.items():
            if version != resolve_name(where) and not isinstance(version, OSError):  # that one has just left
                raise PenchantError(
                    f"This machine has {name} {resolve_name(where)}, but {process} has "
                    f"{version if isinstance(version, str) else 'none'}. "
                    'Install the same "penchant[cluster]" for the scheduler and every worker.'
                )


def _no_workers() -> PenchantError:
    return PenchantError(
        f"For {PATIENCE_SECONDS} s the cluster has had no worker, or only ones paused at their memory limit. "
        "Start workers with `dask worker ADDRESS`, or give them more memory."
    )


def _lost() -> PenchantError:
    return PenchantError("The connection to the Dask scheduler is lost. Start it again, and then this job.")
