"""Everything that follows from one version of the guard's settings."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handrail.core.authoriser import Assessment
from handrail.core.calls import ToolCall
from handrail.core.clock import Clock
from handrail.core.effects import Effect
from handrail.core.errors import UserError
from handrail.core.files import fingerprint
from handrail.core.gate import Analyse
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.settings import invalid, load_settings, settings_file
from handrail.core.verdicts import PASS
from handrail.guard.checkpoints import Checkpoints
from handrail.guard.judging.custom import failed_examples
from handrail.guard.judging.policy import Policy
from handrail.guard.records.breaker import Breaker
from handrail.guard.records.journal import Journal
from handrail.guard.records.snapshots import Snapshots
from handrail.guard.settings import STORE, GuardSettings

log = logging.getLogger(__name__)


def read_settings(places: Places, analyse: Analyse) -> GuardSettings:
    settings = load_settings(GuardSettings, settings_file(places.dsh_home, STORE))
    _require_sound(settings, places, analyse)
    return settings


def _require_sound(settings: GuardSettings, places: Places, analyse: Analyse) -> None:
    if failures := list(failed_examples(settings, places, analyse)):
        raise invalid(settings_file(places.dsh_home, STORE), Text.lines(*failures, separator="; "))


@dataclass(frozen=True)
class Setup:
    settings: GuardSettings
    folder: Path
    policy: Policy
    journal: Journal
    snapshots: Snapshots
    breaker: Breaker
    checkpoints: Checkpoints

    @classmethod
    def of(
        cls,
        places: Places,
        settings: GuardSettings,
        clock: Clock = time.time,
        host_pid: int | None = None,
        host_version: str | None = None,
    ) -> "Setup":
        """Builds the parts and touches no file."""
        folder = settings.folder(places.dsh_home)
        private = [places.paths.resolve(path) for path in (places.dsh_home, str(folder), *settings.protected_paths)]
        checkpoints = Checkpoints(folder / "checkpoints", settings.checkpoints, exclude=private, clock=clock)
        breaker = Breaker(folder, settings.circuit_threshold, clock)
        return cls(
            settings,
            folder,
            Policy(places, settings, checkpoints.would_hold, breaker.tripped, host_pid),
            Journal(folder, clock),
            Snapshots(places.dsh_home, folder, settings, clock, host_version),
            breaker,
            checkpoints,
        )

    def assess(self, call: ToolCall, effects: Sequence[Effect]) -> Assessment:
        """Runs nothing and stores nothing."""
        if not self.settings.enabled:
            return Assessment(PASS)
        ruling = self.policy.rule(call, effects)
        return Assessment(ruling.verdict, ruling.risk)


class SettingsWatch:
    """Follows the settings file. While it is invalid, the last valid settings stand."""

    def __init__(self, places: Places, analyse: Analyse) -> None:
        self._places = places
        self._analyse = analyse
        self.file = settings_file(places.dsh_home, STORE)
        self._seen: object = ()
        self.valid: GuardSettings | None = None
        self.problem: Text | None = None

    def require_sound(self, settings: GuardSettings) -> None:
        _require_sound(settings, self._places, self._analyse)

    def refresh(self) -> None:
        try:
            seen = fingerprint(os.stat(self.file))
        except OSError:
            seen = None
        if seen == self._seen:
            return
        self._seen = seen
        try:
            self.valid, self.problem = read_settings(self._places, self._analyse), None
        except UserError as error:
            log.warning("%s", error)
            self.problem = error.text
            if self.valid and not self.valid.enabled:  # The faulty edit may be the one that switches it back on.
                self.valid = None
