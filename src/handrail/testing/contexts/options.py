"""What a browser context is made with, from the settings and from what a case asks for."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from playwright.async_api import ViewportSize

from handrail.testing.errors import Unusable
from handrail.testing.plan.conditions import Environment
from handrail.testing.secrets.vault import Vault
from handrail.testing.settings import RunSettings

_USUAL_VIEWPORT = "1280x800"


def chosen(settings: RunSettings, asked: Environment | None) -> Environment:
    """The case's wishes come before the settings."""
    usual = Environment(device=settings.device, locale=settings.locale, timezone=settings.timezone)
    return usual.model_copy(update=asked.model_dump(exclude_defaults=True)) if asked else usual


def require_browser(asked: Environment, running: str) -> None:
    if asked.browser and not running.replace("Chromium", "Chrome").startswith(asked.browser):
        wanted = "another browser" if asked.browser == "other" else asked.browser
        raise Unusable(f"The case asks for {wanted}, and this run has {running}.")


def context_options(
    settings: RunSettings, environment: Environment, devices: Mapping[str, Any], vault: Vault
) -> dict[str, Any]:
    options: dict[str, Any] = {"viewport": size_of(settings.viewport or _USUAL_VIEWPORT)}
    if environment.device:
        options = _device(environment.device, devices)
        if settings.viewport and environment.device == settings.device:
            options["viewport"] = size_of(settings.viewport)
    credentials = [
        {"origin": origin, "username": given.username, "password": vault.value(given.secret)}
        for origin, given in settings.http_credentials.items()
        if given.secret in vault
    ]
    more = {"locale": environment.locale, "timezone_id": environment.timezone, "http_credentials": credentials}
    return options | {name: value for name, value in more.items() if value}


def described(running: str, environment: Environment, size: ViewportSize) -> str:
    parts = [running, environment.device, f"{size['width']}x{size['height']}", environment.locale, environment.timezone]
    return ", ".join(filter(None, parts))


def size_of(viewport: str) -> ViewportSize:
    width, height = map(int, viewport.split("x"))
    return {"width": width, "height": height}


def _device(name: str, devices: Mapping[str, Any]) -> dict[str, Any]:
    names = {known.casefold(): known for known in devices}
    if name.casefold() not in names:
        nearest = ", ".join(names[near] for near in get_close_matches(name.casefold(), names, cutoff=0))
        raise Unusable(f"Playwright knows no device {name!r}. The nearest are: {nearest}.")
    return {key: value for key, value in devices[names[name.casefold()]].items() if key != "default_browser_type"}
