"""Acting as the user of a host that this process starts. `plugins/driver.mjs` is the other end."""

import asyncio
import dataclasses
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from handrail.dsh.launch import LAUNCHED_ID, PLUGINS, Launch
from handrail.dsh.patches import Row
from handrail.dsh.rpc import Peer, RpcError

if TYPE_CHECKING:
    from handrail.dsh.service import Assemble

Approver = Callable[[str, str], Awaitable[bool | None]]
"""Given the call and the reason: yes, no, or None to leave the question to the host."""

Answerer = Callable[[str, str], Awaitable[str | bool | None]]
"""Given a question and, for a review, the plan: words, approval, False to close it, or None to leave it to the host."""

_SECONDS_TO_EXIT = 15


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    end: str
    """How the turn ended, in the host's words, or `refused` for a slash command that failed."""
    error: str


@dataclass(frozen=True)
class Driver:
    peer: Peer
    pid: int
    alive: asyncio.Task[None]
    """Ends when the host does."""

    async def open(self, workspace: Path, preset: str = "standard") -> str:
        """Start a conversation in a real path and return its id. The web profile also registers the workspace."""
        return str(await self.peer.call("open", cwd=str(workspace), preset=preset))

    async def resume(self, session: str) -> bool:
        """Open a stored conversation. False if that fails, as when another host has it open."""
        try:
            await self.peer.call("resume", session=session)
        except RpcError:
            return False
        return True

    async def say(self, session: str, text: str) -> Reply:
        """Send a prompt or a slash command, and wait until the agent and its subagents are idle."""
        return Reply(**await self.peer.call("say", session=session, text=text))

    async def stop(self, session: str) -> None:
        """Press the Stop button."""
        await self.peer.call("stop", session=session)

    async def execute(self, tool: str, args: Mapping[str, object]) -> str:
        """Send one call through the host's tool pipeline, outside any conversation."""
        return str(await self.peer.call("execute", tool=tool, args=args))

    async def has_secret(self, name: str) -> bool:
        """Whether the host finds it, saved or in the environment."""
        return bool(await self.peer.call("hasSecret", name=name))


async def _nobody(subject: str, detail: str) -> None:
    return None


@asynccontextmanager
async def drive(
    launch: Launch,
    approver: Approver = _nobody,
    stderr: IO[bytes] | None = None,
    *,
    answerer: Answerer = _nobody,
    assemble: "Assemble | None" = None,
) -> AsyncIterator[Driver]:
    """Boot a host. It exits on leaving the block, and also if this process dies.

    With `assemble`, this process serves those features itself, in place of a sidecar.
    """

    async def approve(call: str, reason: str) -> str | None:
        return {True: "allowed-once", False: "rejected", None: None}[await approver(call, reason)]

    async def answer(question: str, detail: str) -> str | bool | None:
        return await answerer(question, detail)

    process = _start(launch, stderr, serves_features=assemble is not None)
    assert process.stdin and process.stdout  # noqa: PT018
    peer, service = Peer(process.stdout, process.stdin), None
    if assemble:
        from handrail.dsh.service import Service

        service = Service(peer, assemble)
    serving = asyncio.create_task(
        peer.serve({"approve": approve, "answer": answer, **(service.methods if service else {})})
    )
    try:
        await peer.call("ready")
        yield Driver(peer, process.pid, serving)
    finally:
        await asyncio.to_thread(_stop, process)
        await serving
        if service:
            await service.close()


def _start(launch: Launch, stderr: IO[bytes] | None, *, serves_features: bool) -> subprocess.Popen[bytes]:
    driver = {"id": "handrail-driver", "name": str(PLUGINS / "driver.mjs"), "config": {"isSidecar": serves_features}}
    rows: list[Row] = [{"insert": [driver]}]
    if serves_features:
        rows.append({"id": LAUNCHED_ID, "disabled": True})
    if launch.profile == "headless":
        # Newer hosts have no sandbox without the row that reads the command line, so that gets a task to read.
        rows.append({"id": "headless-runner", "disabled": True})
        launch = dataclasses.replace(launch, args=["driven"])
    launch = dataclasses.replace(launch, rows=[*rows, *launch.rows])
    pipe = subprocess.PIPE
    # Ctrl+C is for this process, which then ends the turn and the host in order.
    return subprocess.Popen(
        launch.argv(),
        env=launch.environment(),
        stdin=pipe,
        stdout=pipe,
        stderr=stderr,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        if process.stdin:
            process.stdin.close()
        process.wait(_SECONDS_TO_EXIT)
    except (OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait()
