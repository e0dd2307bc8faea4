"""What a shell knows at one point of a script, and how that merges where branches meet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from handrail.effects.bash.syntax import Function
from handrail.effects.values import MORE_ARGUMENTS, Lines, Unknown, Value, either

_MOST_LINES = 1000
_MORE_OUTPUT = Unknown("...")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Array:
    items: dict[str, Value]
    associative: bool = False
    exact: bool = True
    """Otherwise the items are only what the array may hold, in no known number or order."""

    @classmethod
    def of(cls, values: Iterable[Value], *, exact: bool = True) -> "Array":
        return cls({str(index): value for index, value in enumerate(values)}, exact=exact)


Variable = Value | Array | None
"""None is a variable that the script has unset."""


class State(NamedTuple):
    """Never changed in place, so that a branch costs nothing until it differs."""

    cwd: Value
    env: dict[str, Value]
    variables: dict[str, Variable]
    """What the script has set. The exported ones are in `env` too."""
    functions: dict[str, tuple[Function, ...]]
    args: tuple[Value, ...]
    options: frozenset[str] = frozenset()
    folders: tuple[Value, ...] = ()
    """The stack of `pushd`."""
    output: tuple[Value, ...] = ()
    """Every line that may have been printed."""
    has_printed: bool = False
    """Whether something was printed on every way here."""

    def get(self, name: str) -> Variable:
        return self.variables[name] if name in self.variables else self.env.get(name)

    def knows(self, name: str) -> bool:
        return name in self.variables or name in self.env

    def set(self, name: str, value: Variable, *, export: bool = False) -> "State":
        env = self.env
        if export or name in env or "allexport" in self.options:
            env = dict(env)
            if value is None or isinstance(value, Array):
                env.pop(name, None)
            else:
                env[name] = value
        return self._replace(env=env, variables={**self.variables, name: value})

    def restore(self, name: str, earlier: "State") -> "State":
        """With one variable as it was earlier."""
        return self._replace(
            env=_restored(self.env, earlier.env, name), variables=_restored(self.variables, earlier.variables, name)
        )

    def print(self, lines: Lines) -> "State":
        if len(self.output) < _MOST_LINES:
            return self._replace(output=(*self.output, *lines), has_printed=self.has_printed or bool(lines))
        return self if self.output[-1] is _MORE_OUTPUT else self._replace(output=(*self.output, _MORE_OUTPUT))

    def is_like(self, other: "State") -> bool:
        """Whether the two differ in their output at most."""
        return self._replace(output=other.output, has_printed=other.has_printed) == other

    def widen(self, earlier: "State") -> "State":
        """With whatever has changed since `earlier` unknown, as after any number of further rounds of a loop."""
        state = self
        for name, value in self.variables.items():
            if value != earlier.get(name):
                loose = Array.of(value.items.values(), exact=False) if isinstance(value, Array) else Unknown(f"${name}")
                state = state.set(name, loose)
        return state._replace(
            cwd=self.cwd if self.cwd == earlier.cwd else Unknown("$PWD"),
            args=self.args if self.args == earlier.args else (MORE_ARGUMENTS,),
        )


class Outcome(NamedTuple):
    """The state after a command if it succeeds, and if it fails. None where that cannot happen."""

    ok: State | None = None
    failed: State | None = None

    @classmethod
    def of(cls, state: State, success: bool | None) -> "Outcome":
        return cls(None if success is False else state, None if success else state)

    @classmethod
    def any(cls, outcomes: Iterable["Outcome"]) -> "Outcome":
        ok = failed = None
        for outcome in outcomes:
            ok, failed = merge(ok, outcome.ok), merge(failed, outcome.failed)
        return cls(ok, failed)

    @property
    def state(self) -> State | None:
        return merge(self.ok, self.failed)

    @property
    def success(self) -> bool | None:
        return None if bool(self.ok) == bool(self.failed) else bool(self.ok)

    def map(self, change: Callable[[State], State]) -> "Outcome":
        ok = self.ok and change(self.ok)
        return Outcome(ok, ok if self.failed is self.ok else self.failed and change(self.failed))


def merge(first: State | None, other: State | None) -> State | None:
    if first is None or other is None or first is other:
        return first or other
    return State(
        first.cwd if first.cwd is other.cwd else either((first.cwd, other.cwd)),
        _merge_each(
            first.env, other.env, lambda name: either(s.env.get(name, Unknown(f"${name}")) for s in (first, other))
        ),
        _merge_each(first.variables, other.variables, lambda name: _merge_variable(name, first, other)),
        _merge_each(first.functions, other.functions, lambda name: _definitions(name, first, other)),
        _merge_lists(first.args, other.args, (MORE_ARGUMENTS,)),
        first.options & other.options,
        _merge_lists(first.folders, other.folders, (Unknown("$DIRSTACK"),)),
        _merge_output(first.output, other.output),
        first.has_printed and other.has_printed,
    )


def _restored(now: dict[str, T], earlier: dict[str, T], name: str) -> dict[str, T]:
    if name in earlier:
        return {**now, name: earlier[name]}
    return {key: value for key, value in now.items() if key != name} if name in now else now


def _merge_each(first: dict[str, T], other: dict[str, T], merged: Callable[[str], T]) -> dict[str, T]:
    if first is other:
        return first
    both = first | other
    return {
        name: value if name in other and first.get(name, ...) is value else merged(name) for name, value in both.items()
    }


def _definitions(name: str, *states: State) -> tuple[Function, ...]:
    return tuple(dict.fromkeys(function for state in states for function in state.functions.get(name, ())))


def _merge_variable(name: str, *states: State) -> Variable:
    first, other = (state.get(name) if state.knows(name) else Unknown(f"${name}") for state in states)
    if first == other:
        return first
    if isinstance(first, Array) or isinstance(other, Array):
        items = (
            item for side in (first, other) for item in (side.items.values() if isinstance(side, Array) else [side])
        )
        return Array.of(dict.fromkeys(item for item in items if item), exact=False)
    return either((first or "", other or ""))


def _merge_lists(first: tuple[Value, ...], other: tuple[Value, ...], unknown: tuple[Value, ...]) -> tuple[Value, ...]:
    if first is other:
        return first
    return tuple(map(either, zip(first, other, strict=True))) if len(first) == len(other) else unknown


def _merge_output(first: tuple[Value, ...], other: tuple[Value, ...]) -> tuple[Value, ...]:
    """Every line that either branch may print."""
    shorter, longer = (first, other) if len(first) <= len(other) else (other, first)
    if first is other or longer[: len(shorter)] == shorter:
        return longer
    if len(first) == len(other):
        return tuple(a if a is b else either((a, b)) for a, b in zip(first, other, strict=True))
    printed = set(longer)
    return (*longer, *(line for line in shorter if line not in printed))
