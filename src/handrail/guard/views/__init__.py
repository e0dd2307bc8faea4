"""The guard in the host's web page."""

from pathlib import Path
from typing import TYPE_CHECKING

from handrail.core.language import Text
from handrail.core.views import Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.settings import AT_ONCE, SettingsForm
from handrail.guard.checks import checks
from handrail.guard.settings import GuardSettings
from handrail.guard.setup import SettingsWatch
from handrail.guard.views.checkpoints import CheckpointsView
from handrail.guard.views.storage import StorageView

if TYPE_CHECKING:
    from handrail.guard.feature import Guard

SETTINGS = Place("settings", "guard", Text("Guard", "守卫"))


def views(guard: "Guard", watch: SettingsWatch) -> list[View]:
    labels = Path(__file__).with_name("settings.toml")
    return [
        CheckpointsView(guard),
        StorageView(guard),
        Dependencies(SETTINGS, lambda _: checks(guard.setup)),
        SettingsForm(SETTINGS, GuardSettings, watch.file, labels, AT_ONCE, watch.require_sound),
    ]
