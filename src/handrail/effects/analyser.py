"""From a tool call to its effects."""

from collections.abc import Callable
from concurrent.futures import Future, wait

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect, Opaque
from handrail.core.events import CallSettled
from handrail.core.places import Places
from handrail.core.support.threads import start_on_a_thread
from handrail.effects.disk import Disk
from handrail.effects.limits import LimitExceeded
from handrail.effects.process import Process, Trace
from handrail.effects.terminals import Terminals
from handrail.effects.tools.cells import Cells
from handrail.effects.tools.known import use_tool
from handrail.effects.written import written_scripts


class Analyser:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._terminals = Terminals()
        self._cells = Cells()
        self._noting: dict[str, Future[None]] = {}
        """By session, the unfinished update of a terminal's state. The next call to a terminal waits for it."""

    def __call__(self, call: ToolCall) -> tuple[Effect, ...]:
        """The call's own effects in order, then those of the scripts that it writes."""
        process = self._start(call.cwd)
        if self._terminals.handles(call):
            if noting := self._noting.get(call.session.id):
                wait([noting])
            _attempt(process.fork(), lambda child: self._terminals.follow(child, call))
        elif self._cells.handles(call):
            _attempt(process.fork(), lambda child: self._cells.follow(child, call))
        else:
            _attempt(process.fork(), lambda child: use_tool(child, call))
        return (*process.trace.effects, *written_scripts(process))

    def ran(self, call: ToolCall) -> None:
        """Note that a call really ran, so that the next one in the same terminal starts where this one ended."""
        if self._terminals.handles(call):
            self.follow(call.cwd, lambda process: self._terminals.remember(process, call))

    async def settled(self, event: CallSettled) -> None:
        # Code that fails has bound its names up to that point.
        if event.outcome in ("ran", "failed") and self._cells.handles(event.call):
            self._cells.remember(event.call)
        elif event.outcome == "ran" and self._terminals.handles(call := event.call):
            self._noting = {session: noting for session, noting in self._noting.items() if not noting.done()}
            self._noting[call.session.id] = start_on_a_thread(self.ran, call)

    def follow(self, cwd: str, act: Callable[[Process], object]) -> tuple[Effect, ...]:
        """The effects, in order, of whatever `act` does in a fresh process."""
        process = self._start(cwd)
        _attempt(process, act)
        return tuple(process.trace.effects)

    def _start(self, cwd: str) -> Process:
        disk = Disk(self.places.paths)
        return Process(Trace(self.places, disk), disk.resolve(cwd), dict(self.places.env))


def _attempt(process: Process, act: Callable[[Process], object]) -> None:
    try:
        act(process)
    except LimitExceeded as exceeded:
        process.trace.effects.append(Opaque(exceeded.limit))
    except RecursionError:
        process.trace.effects.append(Opaque("nesting"))
