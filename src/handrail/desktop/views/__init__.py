"""The desktop in the host's web page."""

from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.settings import SettingsForm
from handrail.desktop.checks import checks
from handrail.desktop.input.devices import Devices
from handrail.desktop.settings import STORE, DesktopSettings

SETTINGS = Place("settings", "desktop", Text("Desktop", "桌面操控"))

_AFTER_RESTART = Text("A change takes effect when DSH is restarted.", "修改在重启 DSH 后生效。")


def settings_views(home: Path, devices: Devices | None = None) -> list[View]:
    labels = Path(__file__).with_name("settings.toml")
    return [
        Dependencies(SETTINGS, lambda _: checks(home, devices)),
        SettingsForm(SETTINGS, DesktopSettings, settings_file(home, STORE), labels, _AFTER_RESTART),
    ]
