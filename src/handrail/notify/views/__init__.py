"""Notices in the host's settings."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.core.support.settings import settings_file
from handrail.core.views import Place, View
from handrail.core.views.dependencies import Dependencies
from handrail.core.views.secret import SecretCard
from handrail.core.views.settings import AT_ONCE, SettingsForm
from handrail.notify import STORE
from handrail.notify.service import NotifyService
from handrail.notify.settings import APP_SECRET, WEBHOOK_SECRET, NotifySettings, secrets_of
from handrail.notify.views.probe import probe
from handrail.notify.views.scan import Scan
from handrail.notify.views.setup import SetUp
from handrail.notify.views.templates import template

SETTINGS = Place("settings", "notify", Text("Notifications", "通知"))

_SECRETS = (
    (
        APP_SECRET,
        Text("App secret", "App Secret"),
        Text("From the app's console, under Credentials.", "见应用后台的“凭证与基础信息”。"),
    ),
    (
        WEBHOOK_SECRET,
        Text("Webhook secret", "Webhook 签名密钥"),
        Text("Only if the group's bot verifies signatures.", "仅当群机器人开启了签名校验时需要。"),
    ),
)


def views(service: NotifyService) -> list[View]:
    def check(secrets: Mapping[str, str]) -> list[Check]:
        from handrail.notify.checks import checks

        return checks(service.home, secrets)

    labels = Path(__file__).with_name("settings.toml")
    cards = [SecretCard(service.host, SETTINGS, *secret) for secret in _SECRETS]
    for card in cards:
        card.order = 60  # Below the form, which has the app's id.
    return [
        Scan(SETTINGS, service),
        SetUp(SETTINGS, service),
        Dependencies(SETTINGS, check, lambda: secrets_of(service.host), partial(probe, service)),
        SettingsForm(SETTINGS, NotifySettings, settings_file(service.home, STORE), labels, AT_ONCE, template=template),
        *cards,
    ]
