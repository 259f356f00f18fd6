"""What every request must pass before it reaches a route, and the headers of every response."""

import hmac
import logging
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 50_000_000
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")

# Every other path needs the token, so that a new route cannot be left open by mistake.
_PUBLIC_PATHS, _PUBLIC_FOLDER = ("/", "/health", "/openapi.json"), "/page/"
_TOO_LARGE = f"The request is over the limit of {MAX_BODY_BYTES // 10**6} MB. Split it, or use `clinsift extract`."
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """`hosts` are the names by which the server may be called, without a port, which a tunnel may change."""

    app: ASGIApp
    token: str
    hosts: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received, has_started = 0, False

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await (self._refusal(scope) or self.app)(scope, receive_within_limit, send_with_headers)
        except Exception as error:  # its message and traceback might quote a note, so neither is logged
            fault = f"internal error ({type(error).__name__})"
            logging.getLogger("clinsift").error(fault)
            if not has_started:
                await JSONResponse({"error": fault}, 500)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name, _, port = host.rpartition(":")
        if (name if port.isdigit() else host) not in self.hosts:
            return JSONResponse({"error": "This host name is not allowed. Add it with --allow-host."}, 400)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "Pages of other sites may not call this server."}, 403)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_public = path in _PUBLIC_PATHS or path.startswith(_PUBLIC_FOLDER)
        if not is_public and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())
        ):
            error = "Send the server's token, in the header Authorization: Bearer TOKEN."
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"error": _TOO_LARGE}, 413)
        return None
