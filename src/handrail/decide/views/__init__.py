"""Decision mode in the host's web page."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import MODELS, Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.secret import SecretCard
from handrail.core.views.settings import AT_ONCE, SettingsForm
from handrail.decide.backends import KEY_NAMES
from handrail.decide.checks import checks
from handrail.decide.decider import Tally
from handrail.decide.settings import STORE, DecideSettings
from handrail.decide.views.probe import probe
from handrail.decide.views.usage import Usage

SETTINGS = Place("settings", "decide", Text("Decision mode", "决策模式"))

_ABOUT_THE_KEY = Text(
    "For decision mode. TypeSafe receives your own messages and each risky action, with secrets masked.",
    "用于决策模式。TypeSafe 会收到你发出的消息和每个高风险操作，其中的密钥已被遮盖。",
)


def views(
    home: Path, host: Host, saved: Callable[[], Awaitable[None]], tally: Callable[[Session], Tally]
) -> list[View]:
    async def keys() -> dict[str, str]:
        return {key: await host.secret(key) or "" for key in KEY_NAMES.values()}

    labels = Path(__file__).with_name("settings.toml")
    key, key_among_models = (
        SecretCard(host, place, KEY_NAMES["typesafe"], Text.plain("TypeSafe"), _ABOUT_THE_KEY)
        for place in (SETTINGS, MODELS)
    )
    key.name, key.order = "decide-key", -10
    return [
        key,
        Dependencies(SETTINGS, lambda found: checks(home, found), keys, partial(probe, home, host)),
        Usage(SETTINGS, home, tally),
        SettingsForm(SETTINGS, DecideSettings, settings_file(home, STORE), labels, AT_ONCE, saved=saved),
        key_among_models,
    ]
