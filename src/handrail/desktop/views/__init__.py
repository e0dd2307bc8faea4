"""The desktop in the host's web page."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.settings import AT_ONCE, SettingsForm
from handrail.desktop.checks import checks
from handrail.desktop.input.devices import Devices
from handrail.desktop.settings import STORE, DesktopSettings, system_folders

SETTINGS = Place("settings", "desktop", Text("Desktop", "桌面操控"))

_PATHS = (
    *("policy.readonly/path", "policy.writeProtected/path"),
    *("policy.delete.pathOverrides/path", "policy.delete.allowedRoots/value"),
)


def settings_views(home: Path, saved: Callable[[], Awaitable[None]], devices: Devices | None = None) -> list[View]:
    labels = Path(__file__).with_name("settings.toml")
    return [
        Dependencies(SETTINGS, lambda _: checks(home, devices)),
        SettingsForm(
            SETTINGS,
            DesktopSettings,
            settings_file(home, STORE),
            labels,
            AT_ONCE,
            saved=saved,
            paths=_PATHS,
            defaults={"policy.writeProtected": [{"path": path} for path in system_folders()]},
        ),
    ]
