"""The loopback server behind the bridge's proxy. The host checks the login; this end checks that the host did."""

import asyncio
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

SECRET_HEADER = "x-handrail-secret"


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process is not the server's to end."""
        yield


class Server:
    """Serves on the running event loop, so views see the features' state without locks."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.secret = secrets.token_urlsafe()
        listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = listener.getsockname()[1]
        config = uvicorn.Config(
            self._admit,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = _Uvicorn(config)
        self._serving = asyncio.create_task(self._uvicorn.serve([listener]))

    async def close(self) -> None:
        self._uvicorn.should_exit = True
        await self._serving

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        shown = Headers(scope=scope).get(SECRET_HEADER, "")
        app = self._app if secrets.compare_digest(shown.encode(), self.secret.encode()) else Response(status_code=403)
        await app(scope, receive, send)
