"""Reading `agent-guard.config.json`, and refusing rules that fail their own examples."""

from pathlib import Path

from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.settings import invalid, load_settings, settings_file
from handrail.guard.settings_schema import STORE, GuardSettings

__all__ = ["STORE", "GuardSettings", "read_settings", "require_sound"]


def read_settings(home: Path) -> GuardSettings:
    settings = load_settings(GuardSettings, settings_file(home, STORE))
    require_sound(home, settings)
    return settings


def require_sound(home: Path, settings: GuardSettings) -> None:
    """Try the person's rules and exceptions on their examples."""
    if settings.rules or settings.exceptions:
        from handrail.guard.judging.custom import failed_examples

        if failures := list(failed_examples(settings, Places.here(home))):
            raise invalid(settings_file(home, STORE), Text.lines(*failures, separator="; "))
