"""Effects as short strings, so that a table of cases reads at a glance."""

import cProfile

from handrail.core.effects import Delete, Discard, External, GitStep, Kill, Link, Move, Opaque, Read, Run, Write
from handrail.effects import Analyser


def follow(world, act):
    """The described effects of `act(process)` in the world's project."""
    return describe(world, Analyser(world.places).follow(str(world.project), act))


def interpret(world, language, source, args=(), stdin=None):
    """The described effects of the code."""
    return follow(world, lambda process: process.interpret(language, source, args, stdin))


def work(act):
    """How many function calls `act()` takes, which unlike its time is the same on every machine."""
    with cProfile.Profile() as profile:
        act()
    return sum(entry.callcount for entry in profile.getstats())


def describe(world, effects):
    """One string per effect, apart from `Run` and `GitStep`. Paths are relative to the project, `~` or `$TMP`."""
    return [_prefix(effect) + _effect(world, effect) for effect in effects if not isinstance(effect, Run | GitStep)]


def _prefix(effect):
    return f"[{effect.origin.script.use}] " if effect.origin.script else ""


def _effect(world, effect):
    match effect:
        case Read(target):
            return f"read {_target(world, target)}"
        case Write(target, mode):
            return f"{mode} {_target(world, target)}"
        case Delete(target, recursive):
            return f"delete{' -r' if recursive else ''} {_target(world, target)}"
        case Move(source, target):
            return f"move {_target(world, source)} -> {_target(world, target)}"
        case Link(target, to):
            return f"link {_target(world, target)} -> {_path(world, to)}"
        case Discard(_, what, names):
            return " ".join(["discard", what, *names])
        case Kill(processes):
            return f"kill {processes.pid or processes.name or processes.command or f':{processes.port}'}"
        case External(hazard):
            return hazard
        case Opaque(why, destructive):
            return f"opaque {why}{' destructive' if destructive else ''}"


def _target(world, target):
    path, selection = _path(world, target.path), target.selection
    return f"{path}/{'**/' if selection.deep else ''}{'|'.join(selection.names)}" if selection else path


def _path(world, path):
    if path is None:
        return "?"
    for folder, short in ((f"{world.project}/", ""), (world.project, "."), (world.home, "~"), (world.temp, "$TMP")):
        if path.startswith(str(folder)):
            return short + path.removeprefix(str(folder))
    return path
