"""Is DSH running? Four read-only criteria, probed afresh each time. Doubt counts as running."""

import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import takewhile

import psutil

from handrail.core.support.paths import NATIVE
from handrail.guard.storage.registry import registry_file
from handrail.guard.storage.sessions import Store, scan_store

DEFAULT_PORTS = (19387, 3080)
RECENT_SECONDS = 60

_PROGRAM = re.compile(r"(^|[/\\])(dsh(\.\w+)?|deepseek[- ]harness[^/\\]*)$", re.IGNORECASE)
_NPM_PACKAGE = re.compile(r"@deepseek-ai[/\\]dsh[/\\]")
_INTERPRETER = re.compile(r"(^|[/\\])(node|bun|python[\d.]*)(\.exe)?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Liveness:
    """Each criterion is None where it could not be concluded."""

    process: bool | None
    port: bool | None
    held_open: bool | None
    recently_written: bool | None

    @property
    def running(self) -> bool | None:
        criteria = [self.process, self.port, self.held_open, self.recently_written]
        if any(criteria):
            return True
        return False if criteria.count(False) >= 2 else None


def is_dsh(command_line: Sequence[str]) -> bool:
    program, script, *_ = (*command_line, "", "")
    if _INTERPRETER.search(program):
        return bool(_PROGRAM.search(script) or _NPM_PACKAGE.search(script))
    return bool(_PROGRAM.search(program))


def command_lines() -> dict[psutil.Process, list[str]]:
    """Every process with its command line, or with its name where that cannot be read."""
    lines = {}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_ZOMBIE:
                lines[process] = process.as_dict(["cmdline"])["cmdline"] or [process.name()]
    return lines


def dsh_processes() -> list[psutil.Process]:
    return [process for process, line in command_lines().items() if is_dsh(line)]


def listeners() -> list[tuple[int, int | None]]:
    """Each listening port with its process, from the socket table. Nothing is connected to."""
    sockets = psutil.net_connections("tcp")
    return [
        (socket.laddr.port, socket.pid) for socket in sockets if socket.status == psutil.CONN_LISTEN and socket.laddr
    ]


def probe(home: str, ports: Collection[int] = (), store: Store | None = None) -> Liveness:
    return Liveness(**dict(_criteria(home, ports, (), store)))


def is_stopped(home: str, ports: Collection[int], target: str) -> bool:
    """Whether DSH is proven to have stopped. The first sign of life ends the probing."""
    negative = dict(takewhile(lambda criterion: not criterion[1], _criteria(home, ports, [target], None)))
    return len(negative) == len(fields(Liveness)) and Liveness(**negative).running is False


def _criteria(
    home: str, ports: Collection[int], targets: Sequence[str], store: Store | None
) -> Iterator[tuple[str, bool | None]]:
    stored = [str(registry_file(home)), os.path.join(home, "sessions")]
    yield "recently_written", _concluded(lambda: _recently_written(home, store or scan_store(home)))
    yield "process", _concluded(lambda: bool(dsh_processes()))
    yield "port", _concluded(lambda: any(port in (*DEFAULT_PORTS, *ports) for port, _ in listeners()))
    yield "held_open", _concluded(lambda: _held_open([NATIVE.resolve(path) for path in (*targets, *stored)]))


def _concluded(criterion: Callable[[], bool | None]) -> bool | None:
    try:
        return criterion()
    except (psutil.Error, OSError):
        return None


def _held_open(targets: list[str]) -> bool:
    try:
        # Windows refuses to open a file for writing while another program has it locked.
        for target in filter(os.path.isfile, targets):
            os.close(os.open(target, os.O_RDWR if NATIVE.windows else os.O_RDONLY))
    except PermissionError:
        return True
    # Listing every process's handles takes Windows many seconds.
    for process in dsh_processes() if NATIVE.windows else psutil.process_iter():
        with suppress(psutil.Error):
            if any(NATIVE.contains(target, file.path) for file in process.open_files() for target in targets):
                return True
    return False


def _recently_written(home: str, store: Store) -> bool | None:
    times = [store.database_modified or 0, *(folder.modified for folder in store.folders)]
    with suppress(FileNotFoundError):
        times.append(registry_file(home).stat().st_mtime)
    if time.time() - max(times) < RECENT_SECONDS:
        return True
    return None if store.unlisted else False
