"""The long connection, on which Lark delivers clicks and messages to a machine with no public address.

The client in lark-channel-sdk 1.4.0 would not do: it drops clicks that come in `card` frames, ignores missing pongs,
blocks its event loop on HTTP, logs the secret address and cannot be stopped.
"""

import asyncio
import base64
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import httpx2
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from handrail.core.support.addresses import is_loopback
from handrail.core.support.tasks import Background
from handrail.notify.faults import NETWORK, Fault, fault_of
from handrail.notify.lark.api import App
from handrail.notify.lark.frames import CONTROL, DATA, Frame, Header
from handrail.notify.notices import Json
from handrail.notify.pacing import backoff, loop_time

log = logging.getLogger(__name__)

_REFUSED_SECONDS = 300
_STEADY_SECONDS = 10
_PARTS_SECONDS = 5
_MOST_PARTS = 64


class Connection:
    def __init__(
        self,
        app: App,
        handle: Callable[[str, Json], Awaitable[Json | None]],
        report: Callable[[Fault | None], Awaitable[None]],
    ) -> None:
        """`handle(type, event)` gives the reply to an event. `report` hears of each loss, and None of each success."""
        self._app, self._handle, self._report = app, handle, report
        self._periods = {"PingInterval": 120.0, "ReconnectInterval": 120.0}
        self._parts: dict[str, tuple[float, dict[int, bytes]]] = {}

    async def run(self) -> None:
        """Never gives up. Even a refusal is tried again, rarely, since its cause lies in Lark's console."""
        failures = 0
        while True:
            began = loop_time()
            try:
                await self._connect()
            except Exception as error:
                await self._report(fault := _fault(error))
                failures = 1 if loop_time() - began > _STEADY_SECONDS + self._app.http.seconds else failures + 1
                pause = backoff(failures, self._periods["ReconnectInterval"])
                await asyncio.sleep(max(pause, fault.wait) if fault.remedy == "retry" else _REFUSED_SECONDS)

    async def _connect(self) -> None:
        endpoint = await self._app.endpoint()
        self._configure(endpoint.get("ClientConfig"))
        url = endpoint["URL"]
        service = int(parse_qs(urlsplit(url).query)["service_id"][0])
        # The system's certificates, as for the HTTP calls. Python on macOS has none of its own.
        trust = await asyncio.to_thread(httpx2.create_ssl_context) if url.startswith("wss:") else None
        async with connect(url, ssl=trust, proxy=None if is_loopback(url) else True, close_timeout=0.5) as socket:
            await self._report(None)
            tasks = Background()
            tasks.start(self._ping(socket, service))
            try:
                while True:
                    # Pongs count, so silence means that the link is dead.
                    async with asyncio.timeout(2 * self._periods["PingInterval"] + 1):
                        data = await socket.recv(decode=False)
                    tasks.start(self._receive(socket, data))
            finally:
                await tasks.finish(0)

    async def _ping(self, socket: ClientConnection, service: int) -> None:
        with suppress(ConnectionClosed):
            while True:
                await socket.send(bytes(Frame(service=service, headers=[Header("type", "ping")])))
                await asyncio.sleep(self._periods["PingInterval"])

    async def _receive(self, socket: ClientConnection, data: bytes) -> None:
        began = loop_time()
        try:
            frame = Frame.loads(data)
            if frame.method == CONTROL and frame.payload:
                self._configure(json.loads(frame.payload))
            if frame.method == DATA and (payload := self._joined(frame)):
                reply = json.dumps(await self._reply(payload)).encode()
                headers = [*frame.headers, Header("biz_rt", str(round((loop_time() - began) * 1000)))]
                await socket.send(bytes(replace(frame, headers=headers, payload=reply)))
        except (ValueError, EOFError, OverflowError, ConnectionClosed) as error:
            log.warning("A frame from Lark was dropped (%s)", type(error).__name__)

    async def _reply(self, payload: bytes) -> Json:
        try:
            event = json.loads(payload)
            reply = await self._handle(event["header"]["event_type"], event["event"])
        except Exception:
            log.exception("An event from Lark could not be handled")
            return {"code": 500}
        return {"code": 200, **({"data": base64.b64encode(json.dumps(reply).encode()).decode()} if reply else {})}

    def _joined(self, frame: Frame) -> bytes | None:
        count, index, now = int(frame.named.get("sum", 1)), int(frame.named.get("seq", 0)), loop_time()
        if not 0 <= index < count <= _MOST_PARTS:
            raise ValueError("a part is out of range")
        self._parts = {name: held for name, held in self._parts.items() if held[0] > now - _PARTS_SECONDS}
        name = f"{frame.named.get('message_id')}/{count}"
        _, parts = self._parts.setdefault(name, (now, {}))
        parts[index] = frame.payload or b""
        if len(parts) < count:
            return None
        del self._parts[name]
        return b"".join(parts[index] for index in range(count))

    def _configure(self, config: object) -> None:
        for name in self._periods:
            if isinstance(config, dict) and isinstance(value := config.get(name), int) and value > 0:
                self._periods[name] = value


def _fault(error: Exception) -> Fault:
    if isinstance(error, Fault):
        return error
    if isinstance(error, InvalidStatus):
        status, code = (error.response.headers.get(f"handshake-{name}", "") for name in ("status", "autherrcode"))
        if status == "403" or code == "1000040350":
            return fault_of(int(code) if code.isdecimal() else 403, 403, f"handshake {status} {code}".strip())
    # Its message could quote the address, which is a secret.
    return Fault("retry", type(error).__name__, NETWORK)
