"""Starting and stopping the server's processes."""

import gc
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits
from uvicorn.supervisors import Multiprocess

from penchant.errors import PenchantError
from penchant.serve.app import create_app
from penchant.serve.guard import Access
from penchant.serve.live import Live
from penchant.serve.notices import divert_warnings
from penchant.serve.sharing import Follower, Publisher
from penchant.serve.snapshots import PREFIX, Watcher, repeating

_HEADERS = [("X-Content-Type-Options", "nosniff"), ("Cross-Origin-Resource-Policy", "same-origin")]
_SECONDS_TO_FINISH = 10


def listen(host: str, port: int) -> socket.socket:
    """Connections wait here until a warm model is ready for them."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise PenchantError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or address."
        ) from error


def serve(
    path: Path,
    listener: socket.socket,
    access: Access,
    on_ready: Callable[[], object],
    workers: int = 1,
    access_log: bool = False,
) -> None:
    """Serve the model file until Ctrl-C or SIGTERM. This takes over the process: its signals and its log."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.enable()
    with suppress(KeyboardInterrupt):
        if workers == 1:
            live = Live()
            watcher = Watcher(path, live)
            server = uvicorn.Server(configuration(partial(_app, live, access, watcher.look), 1, access_log))
            on_ready()
            server.run([listener])
            return
        with TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name:
            folder = Path(name)
            watcher = Watcher(path, Publisher(folder), scratch=folder)
            config = configuration(partial(_worker_app, folder, access), workers, access_log)
            with repeating(watcher.look):
                supervisor = Multiprocess(config, [listener])
                on_ready()
                supervisor.run()


def configuration(make_app: Callable[[], FastAPI], workers: int, access_log: bool) -> uvicorn.Config:
    levels = {"penchant": "INFO", "uvicorn.error": "WARNING", "uvicorn.access": "INFO"}
    log: dict[str, Any] = {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"timed": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
        "loggers": {name: {"handlers": ["stderr"], "level": level} for name, level in levels.items()},
    }
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        log_config=log,
        access_log=access_log,
        headers=_HEADERS,
        server_header=False,
        proxy_headers=False,
        ws="none",
        lifespan="on",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )


def _worker_app(folder: Path, access: Access) -> FastAPI:
    live = Live()
    return _app(live, access, Follower(folder, live).look)


def _app(live: Live, access: Access, look: Callable[[], None]) -> FastAPI:
    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        gc.collect()
        gc.freeze()  # else each full collection walks all that the libraries hold, and stalls the requests
        with repeating(look):
            yield

    divert_warnings()
    threadpool_limits(1)  # idle BLAS threads spin, on cores that other requests need
    sys.setswitchinterval(0.0005)  # how long a busy thread may keep the event loop waiting, at each turn
    return create_app(live, access, lifespan=watching)
