"""The file by which a process outside knows that the host lives, and the watchdog that a web host starts for itself."""

import json
import logging
import secrets
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from handrail.core.language import Language
from handrail.core.support.children import APART, PYTHON
from handrail.core.support.clock import Clock, iso
from handrail.core.support.files import write_atomically
from handrail.core.support.processes import is_alive, process_name

log = logging.getLogger(__name__)

_RESTART_SECONDS = 60
"""Between two restarts, in case the watchdog dies whenever it starts."""
_DETACHER = "import subprocess, sys; print(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid)"
"""It ends at once, so the watchdog is no descendant of the host and outlives even a kill of the whole tree."""


@dataclass(frozen=True, slots=True)
class Beat:
    time: str = ""
    host: str = ""
    has_left: bool = False
    """The host exited normally, or was told to stop beating."""
    language: Language | None = None
    watchdog: str = ""
    """Names the one that the host started. Any that it started before ends."""
    version: int = 1


def read_beat(file: Path) -> Beat:
    """Another program's file says nothing but its age."""
    try:
        return Beat(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return Beat()


class Heartbeat:
    def __init__(self, home: Path, host: str, clock: Clock) -> None:
        self._home, self._host, self._clock = home, host, clock
        self._file: Path | None = None
        self._watchdog = ""
        self._piped: Mapping[str, str] | None = None
        self._process = ""
        self._restarted_at = 0.0
        self._has_warned = False

    def beat(self, file: Path | None, language: Language, piped: Mapping[str, str] | None) -> None:
        """With no file, stop beating. With secrets to pipe, also keep a watchdog that has them."""
        try:
            if file != self._file:
                self.leave()
            if file and self._may_write(last := read_beat(file), has_watchdog=piped is not None):
                is_new = piped is not None and (
                    piped != self._piped or last.watchdog != self._watchdog or self._is_restart_due()
                )
                self._watchdog = secrets.token_hex(8) if is_new else self._watchdog
                self._file, self._piped = file, piped
                self._write(file, Beat(iso(self._clock()), self._host, False, language, self._watchdog))
                if is_new:
                    self._start_watchdog(file)
        except OSError as error:
            if not self._has_warned:
                log.warning("The heartbeat could not be written: %s", error)
            self._has_warned = True

    def leave(self) -> None:
        file, self._file = self._file, None
        if file and (beat := read_beat(file)).host == self._host and beat.watchdog == self._watchdog:
            self._write(file, Beat(iso(self._clock()), self._host, has_left=True))

    def _may_write(self, beat: Beat, *, has_watchdog: bool) -> bool:
        """A short task must not speak for a web host that shares its home, nor hide that it has died."""
        if beat.has_left or beat.host == self._host:
            return True
        if is_alive(beat.host):
            return has_watchdog and not beat.watchdog
        return has_watchdog or not beat.watchdog

    def _is_restart_due(self) -> bool:
        if is_due := not is_alive(self._process) and abs(self._clock() - self._restarted_at) >= _RESTART_SECONDS:
            log.warning("The watchdog has died, and is started again")
            self._restarted_at = self._clock()
        return is_due

    def _write(self, file: Path, beat: Beat) -> None:
        write_atomically(file, json.dumps(asdict(beat)).encode(), durable=False)

    def _start_watchdog(self, file: Path) -> None:
        options = ["--dsh-home", str(self._home), "--heartbeat-file", str(file), "--started-as", self._watchdog]
        detached = subprocess.run(
            [*PYTHON, "-c", _DETACHER, *PYTHON, "-m", "handrail", "watchdog", *options],
            input=json.dumps(self._piped).encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            check=False,
            **APART,
        )
        with suppress(psutil.Error, ValueError):
            self._process = process_name(int(detached.stdout))
