"""One shell process: its current state, its input, and the places that control can jump to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from handrail.effects.bash.state import Outcome, State, Variable
from handrail.effects.bash.syntax import Node
from handrail.effects.process import Process
from handrail.effects.values import Lines, Value

_MOST_LINES_PASSED_ON = 200


class Abort(Exception):
    """An expansion ends the shell, as `${name:?}` does."""


@dataclass(slots=True)
class Input:
    lines: Lines | None
    """None if nothing is known about it."""
    position: int = 0

    def rest(self) -> Lines | None:
        if self.lines is None or not self.position:
            return self.lines
        # Copying a long remainder for each command of a `while read` loop would take quadratic time.
        return self.lines[self.position :] if len(self.lines) - self.position <= _MOST_LINES_PASSED_ON else None


class Result(NamedTuple):
    """How a whole shell ends."""

    lines: Lines
    success: bool | None
    has_printed: bool


@dataclass(slots=True)
class Loop:
    """The states in which `break` and `continue` were reached."""

    left: State | None = None
    continued: State | None = None


@dataclass(slots=True)
class Frame:
    """A running function or sourced file."""

    name: str
    body: Node | None = None
    returned: Outcome = field(default_factory=Outcome)
    shadowed: dict[str, State] = field(default_factory=dict)
    """Local variables, each with the state from before it was declared."""


@dataclass(slots=True)
class Shell(ABC):
    process: Process
    state: State
    stdin: Input
    name: Value
    """`$0`."""
    frames: list[Frame] = field(default_factory=list)
    pipes: dict[Value, Lines] = field(default_factory=dict)
    """What each process substitution yields, by its path."""
    made: set[Value] = field(default_factory=set)
    """What `mkdir` was given, which `cd` can enter even if the name is not known."""
    is_subshell: bool = False
    loops: list[Loop] = field(default_factory=list)
    traps: list[Value] = field(default_factory=list)
    exited: Outcome = field(default_factory=Outcome)
    exited_untrapped: Outcome = field(default_factory=Outcome)
    """The ways out that come before the first trap is set, and so run none."""
    tested: int = 0
    """How many conditions enclose the current command. `set -e` does not apply inside one."""
    substituted: bool | None = True
    """Whether the last command substitution succeeded, which is the status of a bare assignment."""

    @property
    def here(self) -> Process:
        """The process, in the current directory and environment."""
        self.process.cwd, self.process.env = self.state.cwd, self.state.env
        return self.process

    def set(self, name: str, value: Variable, *, export: bool = False) -> None:
        self.process.spend(len(self.state.variables) // 100)
        self.state = self.state.set(name, value, export=export)

    def result(self, success: bool | None = True) -> Outcome:
        return Outcome.of(self.state, success)

    def leave(self, success: bool | None) -> Outcome:
        self.exited = Outcome.any((self.exited, self.result(success)))
        return Outcome()

    @abstractmethod
    def run(self, node: Node, state: State | None) -> Outcome:
        """Follow a command from a state. Nothing happens from None, which is a point that is never reached."""

    @abstractmethod
    def capture(self, node: Node, stdin: Input) -> Result:
        """Follow a command in a subshell."""

    @abstractmethod
    def evaluate(self, code: Value) -> Outcome:
        """Follow text as commands of this shell."""
