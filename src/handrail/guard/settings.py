"""Reading `agent-guard.config.json`, and refusing rules that fail their own examples."""

from collections.abc import Callable
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.places import Places
from handrail.core.support.settings import Followed, InvalidSettings, load_settings, settings_file
from handrail.guard.settings_schema import STORE, GuardSettings

__all__ = ["STORE", "GuardSettings", "read_settings", "require_sound", "role_giver"]


def read_settings(home: Path) -> GuardSettings:
    settings = load_settings(GuardSettings, settings_file(home, STORE))
    require_sound(home, settings)
    return settings


def require_sound(home: Path, settings: GuardSettings) -> None:
    """Try the person's rules and exceptions on their examples."""
    if settings.rules or settings.exceptions:
        from handrail.guard.judging.custom import failed_examples

        if failures := list(failed_examples(settings, Places.here(home))):
            raise InvalidSettings(settings_file(home, STORE), failures)


def role_giver(home: Path) -> Callable[[ToolCall], ToolCall]:
    """Adds to a call what the settings, as they stand, say that its arguments are."""
    followed = Followed(home, STORE, read_settings)

    def with_roles(call: ToolCall) -> ToolCall:
        settings = followed.current() if call.kind == "unfamiliar" else None
        return settings.with_roles(call) if settings else call

    return with_roles
