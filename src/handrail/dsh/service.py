"""What the sidecar answers to the bridge."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Events, HostLeaving, PersonSpoke
from handrail.core.feature import Command, Feature, Handler, Output, Reply, Tool, declared
from handrail.core.gate import Analyse, Gate
from handrail.core.host import Host
from handrail.core.modes import Mode, Request
from handrail.core.requests.service import Requests
from handrail.dsh.compatibility import HostRecord
from handrail.dsh.conversations import describe_mode
from handrail.dsh.host import DshHost
from handrail.dsh.rpc import Methods, Peer, RpcError
from handrail.dsh.translation import CONFINED_EVENTS, EVENTS, Json, describe_command, describe_tool, to_call

if TYPE_CHECKING:
    from handrail.web.server import Server

PROTOCOL = 2
"""Raised whenever an older copy of the bridge, installed in some home, could no longer be served."""

Assemble = Callable[[Path, Host, Events], tuple[Analyse, Sequence[Feature]]]


class Service:
    """The bridge calls `hello` first, and nothing else until it is answered."""

    def __init__(self, peer: Peer, assemble: Assemble) -> None:
        self._peer = peer
        self._assemble = assemble
        self._events = Events()
        self._features: Sequence[Feature] = ()
        self._server: Server | None = None

    @property
    def methods(self) -> Methods:
        served = (self.hello, self.gate, self.finished, self.tool, self.command, self.event, self.settings_changed)
        return {
            method.__name__: method for method in (*served, self.modes_everywhere, self.prepare, self.seams, self.web)
        }

    async def hello(self, protocol: int, home: str, pid: int, version: str | None = None, **_: object) -> Json:
        if protocol != PROTOCOL:
            raise RpcError("the bridge comes from another version of Handrail; run `handrail install` again")
        self._host = DshHost(self._peer, pid, version)
        self._record = HostRecord(Path(home))
        analyse, self._features = self._assemble(Path(home), self._host, self._events)
        (requests,) = (feature for feature in self._features if isinstance(feature, Requests))
        self._gate = Gate(analyse, self._features, requests, self._events)
        self._tools = {tool.name: tool for tool in declared(self._features, Tool)}
        self._commands = {command.name: command for command in declared(self._features, Command)}
        self._events.subscribe(PersonSpoke, self._host.hear)
        for handler in declared(self._features, Handler):
            self._events.subscribe(handler.event, handler.run)
        for feature in self._features:
            asyncio.get_running_loop().call_soon(feature.wake)  # The host waits for this answer.
        self._modes = {feature.preset.id: feature for feature in self._features if isinstance(feature, Mode)}
        common = [feature for feature in self._features if not isinstance(feature, Mode)]
        return {
            "tools": list(map(describe_tool, declared(common, Tool))),
            "deferred": [tool.name for tool in self._tools.values() if tool.deferred],
            "modes": list(map(describe_mode, self._modes.values())),
            "commands": list(map(describe_command, self._commands.values())),
            "guidance": "\n\n".join(feature.guidance for feature in common if feature.guidance),
            "events": [name for name in EVENTS if name not in CONFINED_EVENTS],
            "confinedEvents": list(EVENTS),
        }

    async def gate(self, **raw: object) -> str | None:
        call = to_call(raw, is_own=raw["tool"] in self._tools_of(raw))
        refusal = await self._gate.authorise(call)
        return _well_formed(refusal.of(await self._host.language(call.session))) if refusal else None

    async def finished(self, session: str, call: str, failed: bool) -> None:
        await self._gate.finish(session, call, failed=failed)

    async def tool(self, **raw: object) -> Json:
        call = to_call(raw, is_own=True)
        tool = self._tools_of(raw)[call.tool]
        return await self._reply(call.session, tool.run(call))

    async def command(self, name: str, session: Json, line: str) -> Json:
        caller = Session(**session)
        return await self._reply(caller, self._commands[name].run(caller, line.strip()))

    async def event(self, type: str, session: Json, data: Json) -> None:
        if event := EVENTS[type](Session(**session), data):
            await self._events.publish(event)

    async def modes_everywhere(self) -> list[str]:
        return [name for name, mode in self._modes.items() if await mode.is_everywhere()]

    async def prepare(self, modes: list[str], session: Json, text: str, cwd: str, can_read: bool) -> list[str]:
        request = Request(Session(**session), text, cwd, can_read)
        notices = [notice for name in modes for notice in await self._modes[name].prepare(request)]
        return [notice.of(await self._host.language(request.session, text)) for notice in notices]

    async def settings_changed(self) -> None:
        self._host.forget_settings()

    async def seams(self, **found: object) -> None:
        self._record.saw_server(**found)

    async def web(self) -> Json:
        """Where the views are served. A host that shows no page never asks, and so never pays for the server."""
        if self._server is None:
            start = await asyncio.to_thread(self._prepare_server)
            self._server = self._server or start()
        return {"port": self._server.port, "secret": self._server.secret}

    async def close(self, *, is_sidecar: bool = False) -> None:
        if not is_sidecar:  # This process has hung up on the host, and so has not heard it leave.
            await self._events.publish(HostLeaving("dismissed"))
        if self._server:
            await self._server.close()
        for feature in self._features:
            await feature.close()

    def _tools_of(self, call: Json) -> dict[str, Tool]:
        """Those that the features have declared for the call's session."""
        return self._tools | self._host.session_tools.get(call["session"]["id"], {})

    def _prepare_server(self) -> Callable[[], "Server"]:
        from handrail.web.routes import Routes
        from handrail.web.server import Server

        views = [view for feature in self._features for view in feature.views()]
        routes = Routes(views, list(self._commands), self._host, self._host.saw_browser, self._record.saw_page)
        return partial(Server, routes.app)

    async def _reply(self, session: Session, work: Awaitable[Reply]) -> Json:
        try:
            kind, reply = "success", await work
        except UserError as error:
            kind, reply = "error", error.text
        if isinstance(reply, Output):
            picture = reply.picture and [base64.b64encode(reply.picture.data).decode(), reply.picture.media_type]
            return {"kind": kind, "text": _well_formed(reply.text), "picture": picture, "endsTurn": reply.ends_turn}
        text = reply if isinstance(reply, str) else reply.of(await self._host.language(session))
        return {"kind": kind, "text": _well_formed(text)}


def _well_formed(text: str) -> str:
    """A file's name need not be valid Unicode, and a model provider refuses a request that is not."""
    return text.encode(errors="backslashreplace").decode()
