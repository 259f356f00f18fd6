"""Opening the port and serving on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from clinsift.core import ClinsiftError
from clinsift.server.notices import divert_warnings


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ClinsiftError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """There is no access log, since a client might put a patient's words in an address."""
    divert_warnings()
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, server_header=False, proxy_headers=False, ws="none", lifespan="off"
    )
    uvicorn.Server(config).run([listener])
