"""JSON-RPC in both directions over a pair of pipes, one message a line. `bridge/rpc.js` is the other end."""

import asyncio
import itertools
import json
import logging
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import IO, Any

log = logging.getLogger(__name__)

Methods = Mapping[str, Callable[..., Awaitable[Any]]]


class RpcError(Exception):
    """The other end refused the request, or is gone."""


class Peer:
    """Requests are served concurrently, and cancelling a call cancels its work at the other end."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._serving: dict[object, asyncio.Task[None]] = {}
        self._closed = asyncio.Event()

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    async def serve(self, methods: Methods, at_end: Callable[[], object] = lambda: None) -> None:
        """Answer until the other end closes. `at_end` runs in the reading thread, even if the event loop is stuck."""
        loop = asyncio.get_running_loop()

        def read() -> None:  # Windows cannot wait on an inherited pipe, so a thread does.
            with suppress(OSError, RuntimeError):
                for line in self._incoming:
                    if line.startswith(b'{"jsonrpc"'):
                        loop.call_soon_threadsafe(self._receive, methods, line)
            at_end()
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._closed.set)

        threading.Thread(target=read, daemon=True).start()
        await self._closed.wait()
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(RpcError("the host has exited"))
        for request in [key for key in self._serving if isinstance(key, int)]:
            self._serving[request].cancel()
        await asyncio.gather(*self._serving.values(), return_exceptions=True)

    async def call(self, method: str, /, **params: object) -> Any:
        if self._closed.is_set():
            raise RpcError("the host has exited")
        request = next(self._ids)
        self._waiting[request] = asyncio.get_running_loop().create_future()
        self._send(id=request, method=method, params=params)
        try:
            return await self._waiting[request]
        except asyncio.CancelledError:
            self._send(method="cancel", params={"id": request})
            raise
        finally:
            del self._waiting[request]

    def _send(self, **message: object) -> None:
        # A broken pipe is noticed by the reader.
        with suppress(OSError, ValueError):
            self._outgoing.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._outgoing.flush()

    def _receive(self, methods: Methods, line: bytes) -> None:
        message = json.loads(line)
        match message:
            case {"method": "ping", "id": request}:
                self._send(id=request, result=None)
            case {"method": "cancel", "params": {"id": request}}:
                if task := self._serving.get(request):
                    task.cancel()
            case {"method": method, "params": params}:
                key = message.get("id") or object()
                self._serving[key] = asyncio.create_task(self._answer(methods, method, params, message.get("id")))
                self._serving[key].add_done_callback(lambda _: self._serving.pop(key))
            case {"id": request} if (answer := self._waiting.get(request)) and not answer.done():
                if "error" in message:
                    answer.set_exception(RpcError(message["error"]["message"]))
                else:
                    answer.set_result(message.get("result"))

    async def _answer(self, methods: Methods, method: str, params: dict[str, Any], request: int | None) -> None:
        reply: dict[str, object]
        try:
            reply = {"result": await methods[method](**params)}
        except Exception as error:
            if not isinstance(error, RpcError):
                log.exception("Serving %s failed", method)
            reply = {"error": {"code": -32603, "message": str(error) or type(error).__name__}}
        if request is not None:
            self._send(id=request, **reply)
