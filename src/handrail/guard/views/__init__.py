"""The guard in the host's web page."""

from functools import partial
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.settings import AT_ONCE, SettingsForm
from handrail.guard.checks import checks
from handrail.guard.settings import STORE, GuardSettings, require_sound
from handrail.guard.views.banner import Banner
from handrail.guard.views.checkpoints import CheckpointsView
from handrail.guard.views.protection import Protection
from handrail.guard.views.storage import StorageView
from handrail.guard.views.trial import Trial

__all__ = ["Banner", "CheckpointsView", "Protection", "StorageView", "settings_views"]

SETTINGS = Place("settings", "guard", Text("Guard", "守卫"))


def settings_views(home: Path) -> list[View]:
    labels = Path(__file__).with_name("settings.toml")
    return [
        Dependencies(SETTINGS, lambda _: checks(home)),
        Trial(SETTINGS, home),
        SettingsForm(
            SETTINGS,
            GuardSettings,
            settings_file(home, STORE),
            labels,
            AT_ONCE,
            partial(require_sound, home),
            paths=["protectedPaths/value"],
            fallbacks={"examples.match": "command"},
        ),
    ]
