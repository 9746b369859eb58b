"""The command that serves a model."""

import os
from ipaddress import ip_address
from typing import TYPE_CHECKING, Annotated

import typer

from penchant.cli.options import ModelFile
from penchant.cli.output import say
from penchant.extras import needing

if TYPE_CHECKING:
    from socket import socket

LOOPBACK = "127.0.0.1"
PORT = 8000

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")]


def serve(
    model_file: ModelFile,
    *,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = LOOPBACK,
    port: Port = PORT,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes, which share one model.")] = 1,
    token: Annotated[
        str | None,
        typer.Option(help="Require this bearer token. PENCHANT_TOKEN keeps it out of the process list."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer under this host name too, or * for any. Repeatable."),
    ] = None,
    access_log: Annotated[bool, typer.Option("--access-log", help="Log every request.")] = False,
) -> None:
    """Answer over HTTP, with a page to try, and follow the model file when it is replaced."""
    with needing("serve"):
        from penchant.serve import running
        from penchant.serve.guard import Access

    own_name = [host] if host and ":" not in host else []  # an address always passes
    names = frozenset(name.lower().removesuffix(".") for name in (*own_name, *(allow_host or ())))
    access = Access(os.environ.get("PENCHANT_TOKEN") if token is None else token, names)
    with running.listen(host, port) as listener:
        if not access.token and not ip_address(listener.getsockname()[0]).is_loopback:
            say("Warning: anyone who can reach this port can read every user's history. Set PENCHANT_TOKEN.")
        ready = f"Serving {model_file} at {url_of(listener)}  (Ctrl-C stops it)"
        running.serve(model_file, listener, access, lambda: say(ready), workers, access_log)


def url_of(listener: "socket") -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
