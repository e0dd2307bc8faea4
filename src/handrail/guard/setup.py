"""Everything that follows from one version of the guard's settings."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handrail.core.authoriser import Assessment
from handrail.core.calls import ToolCall
from handrail.core.effects import Effect
from handrail.core.places import Places
from handrail.core.support.clock import Clock
from handrail.core.verdicts import PASS
from handrail.guard.checkpoints import Checkpoints
from handrail.guard.judging.policy import Policy
from handrail.guard.records.breaker import Breaker
from handrail.guard.records.journal import Journal
from handrail.guard.records.snapshots import Snapshots
from handrail.guard.settings import GuardSettings, read_settings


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
        ssh, aws = (places.paths.resolve(name, places.user_home) for name in (".ssh", ".aws"))
        private = [places.paths.resolve(path) for path in (places.dsh_home, str(folder))]
        private += [
            places.paths.join(*names) for names in ((ssh, "id_*"), (ssh, "authorized_keys*"), (aws, "credentials"))
        ]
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

    @classmethod
    def saved(cls, places: Places) -> "Setup":
        """By the settings file, for where there is no host."""
        return cls.of(places, read_settings(Path(places.dsh_home)))

    def assess(self, call: ToolCall, effects: Sequence[Effect]) -> Assessment:
        """Runs nothing and stores nothing."""
        if not self.settings.enabled:
            return Assessment(PASS)
        ruling = self.policy.rule(call, effects)
        return Assessment(ruling.verdict, ruling.risk)
