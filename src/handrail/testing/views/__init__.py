"""Testing in the host's web page."""

from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.settings import SettingsForm
from handrail.testing.checks import checks
from handrail.testing.settings import STORE, RunSettings
from handrail.testing.views.detail import Detail
from handrail.testing.views.dock import Dock
from handrail.testing.views.header import Header
from handrail.testing.views.live import Live
from handrail.testing.views.objections import OBJECTIONS
from handrail.testing.views.overview import Overview
from handrail.testing.views.places import SETTINGS
from handrail.testing.views.progress import LatestRun
from handrail.testing.views.quarantine import QuarantineView
from handrail.testing.views.reports import Reports

_NEXT_RUN = Text("A change takes effect at the next run.", "修改在下一次测试时生效。")


def views(latest: LatestRun, home: Path) -> list[View]:
    labels = Path(__file__).with_name("settings.toml")
    return [
        Dock(latest),
        Header(latest, home),
        Detail(latest),
        Live(latest),
        Reports(home),
        Overview(home),
        QuarantineView(home),
        Dependencies(SETTINGS, lambda _: checks(home)),
        SettingsForm(SETTINGS, RunSettings, settings_file(home, STORE), labels, _NEXT_RUN, objections=OBJECTIONS),
    ]
