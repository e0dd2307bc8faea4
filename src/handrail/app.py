"""The list of features, and the only place that connects one to another."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.checks import Check
from handrail.core.effects import Effect
from handrail.core.events import CallSettled, Events
from handrail.core.feature import Feature
from handrail.core.gate import Analyse, effects_of
from handrail.core.host import Host
from handrail.core.places import Places
from handrail.core.timeline import Timeline
from handrail.core.verdicts import Verdict
from handrail.decide import settings as decide_settings
from handrail.decide.feature import Decide
from handrail.desktop import settings as desktop_settings
from handrail.desktop.feature import Desktop, DesktopOff
from handrail.effects import Analyser
from handrail.guard.feature import Guard
from handrail.guard.setup import Setup, read_settings
from handrail.notify.feature import Notify
from handrail.testing import settings as testing_settings
from handrail.testing.feature import Testing


def assemble(home: Path, host: Host, events: Events) -> tuple[Analyse, Sequence[Feature]]:
    """What the sidecar serves."""
    places = Places.here(home)
    analyse = Analyser(places)
    events.subscribe(CallSettled, analyse.settled)
    desktop = Desktop(places, host, events)

    def effects(call: ToolCall) -> Sequence[Effect]:
        return analyse(desktop.spelled_out(call))

    decide = Decide(home, host, events, lambda call: guard.assess(call))  # noqa: PLW0108
    guard: Guard = Guard(places, effects, host, events, authoriser=decide)
    return effects, [
        guard,
        Testing(home, host, events),
        desktop if desktop.is_enabled else DesktopOff(home),
        decide,  # After all that may wait, since it then checks that its allow still stands.
        Notify(home, host, events),
        Timeline(home, host),
    ]


def check_settings(home: Path) -> None:
    """Raise `UserError` if any feature's settings file is bad."""
    from handrail.notify import settings as notify_settings

    guard_setup(Places.here(home))
    testing_settings.read_settings(home)
    decide_settings.read_settings(home)
    desktop_settings.read_settings(home)
    notify_settings.read_settings(home)


def _guard_checks(home: Path) -> Iterable[Check]:
    from handrail.guard.checks import checks

    return checks(guard_setup(Places.here(home)))


def _testing_checks(home: Path) -> Iterable[Check]:
    from handrail.testing.checks import checks

    return checks(home)


def _desktop_checks(home: Path) -> Iterable[Check]:
    from handrail.desktop.checks import checks

    return checks(home)


def _notify_checks(home: Path) -> Iterable[Check]:
    from handrail.notify.checks import checks

    return checks(home)


def _decide_checks(home: Path) -> Iterable[Check]:
    from handrail.decide.checks import checks

    return checks(home)


CHECKS: dict[str, Callable[[Path], Iterable[Check]]] = {
    "guard": _guard_checks,
    "testing": _testing_checks,
    "desktop": _desktop_checks,
    "notify": _notify_checks,
    "decide": _decide_checks,
}
"""What each feature depends on, for `handrail doctor`."""


def guard_setup(places: Places) -> Setup:
    """The guard's parts with no host, for the command line."""
    return Setup.of(places, read_settings(places, Analyser(places)))


def checker(places: Places) -> Callable[[ToolCall], tuple[Sequence[Effect], Verdict]]:
    """Judges calls as the gate would, running nothing and storing nothing."""
    analyse, guard = Analyser(places), guard_setup(places)

    def check(call: ToolCall) -> tuple[Sequence[Effect], Verdict]:
        effects = effects_of(call, analyse)
        return effects, guard.assess(call, effects).verdict

    return check
