"""The list of features, and the only place that connects one to another. Each function imports what it alone needs."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.checks import Check
from handrail.core.effects import Effect
from handrail.core.events import CallSettled, Events
from handrail.core.feature import Feature
from handrail.core.gate import Analyse, effects_of
from handrail.core.host import Host
from handrail.core.places import STORES, Places
from handrail.core.support.settings import settings_file
from handrail.core.verdicts import Verdict


def assemble(home: Path, host: Host, events: Events) -> tuple[Analyse, Sequence[Feature]]:
    """What the sidecar serves."""
    from handrail.core.requests.service import Requests
    from handrail.decide.feature import Decide
    from handrail.desktop.feature import Desktop, DesktopOff
    from handrail.effects import Analyser
    from handrail.guard.feature import Guard
    from handrail.guard.judging.rules import in_general
    from handrail.guard.settings import role_giver
    from handrail.notify.feature import Notify
    from handrail.testing.feature import Testing
    from handrail.timeline.feature import Timeline

    places = Places.here(home)
    analyse = Analyser(places)
    events.subscribe(CallSettled, analyse.settled)
    desktop = Desktop(places, host, events, waiting=lambda: requests.store.waiting())  # noqa: PLW0108
    with_roles = role_giver(home)

    def effects(call: ToolCall) -> Sequence[Effect]:
        return analyse(with_roles(desktop.spelled_out(call)))

    decide = Decide(home, host, events, lambda call: guard.assess(call))  # noqa: PLW0108
    requests: Requests = Requests(home, host, events, lambda: guard.setup.settings.requests)
    guard: Guard = Guard(places, effects, host, events, requests, authoriser=decide)
    return effects, [
        guard,
        Testing(home, host, events),
        desktop if desktop.is_enabled else DesktopOff(home, desktop),
        decide,  # After the features whose `admit` can be slow, since its own checks that its allow still stands.
        requests,
        Notify(home, host, events, requests, guard.undoer),
        Timeline(home, host, guard.undo_points, in_general),
    ]


def check_settings(home: Path) -> None:
    """Raise `UserError` if any feature's settings file is bad."""
    for feature, store in STORES.items():
        if settings_file(home, store).exists():
            import_module(f"handrail.{feature}.settings").read_settings(home)


def checks(feature: str, home: Path) -> Iterator[Check]:
    """What it depends on, for `handrail doctor`."""
    yield from import_module(f"handrail.{feature}.checks").checks(home)


def checker(places: Places) -> Callable[[ToolCall], tuple[Sequence[Effect], Verdict]]:
    """Judges calls as the gate would, running nothing and storing nothing."""
    from handrail.effects import Analyser
    from handrail.guard.setup import Setup

    analyse, guard = Analyser(places), Setup.saved(places)

    def check(call: ToolCall) -> tuple[Sequence[Effect], Verdict]:
        effects = effects_of(guard.settings.with_roles(call), analyse)
        return effects, guard.assess(call, effects).verdict

    return check
