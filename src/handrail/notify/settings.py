"""`lark-notify.config.json`."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, StringConstraints, model_validator

from handrail.core.host import Host
from handrail.core.support.settings import BadValue, Settings, load_settings, settings_file
from handrail.notify import STORE

APP_SECRET = "LARK_APP_SECRET"
WEBHOOK_SECRET = "LARK_WEBHOOK_SECRET"
SECRET_NAMES = (APP_SECRET, WEBHOOK_SECRET)

_MINUTE = 60_000


def _address(text: str) -> str:
    try:
        parts = urlsplit(text := text.strip())
        if not text or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in text):
            return text
    except ValueError:
        pass  # Its message quotes the address, which may be a secret.
    raise BadValue("it must be an address that starts with https://", "必须是以 https:// 开头的地址")


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value


_Ms = Annotated[int, Field(ge=0, le=7 * 24 * 60 * _MINUTE)]
_Period = Annotated[_Ms, Field(ge=100)]
_Template = Annotated[str, Field(max_length=4000)]
_Address = Annotated[str, AfterValidator(_address)]
_SecretAddress = Annotated[SecretStr, AfterValidator(lambda it: SecretStr(_address(it.get_secret_value())))]
_ChatId = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(oc_[\w-]+)?$")]
_UserId = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(ou_[\w-]+)?$")]


class Target(NamedTuple):
    kind: Literal["chat_id", "open_id"]
    id: str


class Addressee(Settings):
    chat_id: _ChatId = ""
    user_id: _UserId = ""

    @property
    def target(self) -> Target | None:
        if self.chat_id:
            return Target("chat_id", self.chat_id)
        return Target("open_id", self.user_id) if self.user_id else None


class Route(Addressee):
    title: str = ""
    path: str = ""


class Category(Settings):
    enabled: bool = True
    template: _Template = ""
    """Empty for the built-in one. Its first line is the card's title."""


class Limited(Category):
    repeat_ms: _Ms = 5 * _MINUTE


class Questions(Category):
    template_multiple: _Template = ""
    item_template: _Template = ""


class Complete(Limited):
    repeat_ms: _Ms = 30 * _MINUTE
    idle_grace_ms: _Ms = 5000
    """The `stop:` categories wait as long."""


class Retry(Limited):
    retry_threshold: int = Field(default=2, ge=1)


class Stall(Category):
    stall_ms: _Period = 10 * _MINUTE
    repeat_ms: _Period = 60 * _MINUTE


class Categories(Settings):
    permission: Category = Field(default_factory=Category)
    question: Questions = Field(default_factory=Questions)
    error: Limited = Field(default_factory=Limited)
    complete: Complete = Field(default_factory=Complete)
    blocked: Limited = Field(default_factory=Limited, alias="stop:blocked")
    max_tokens: Limited = Field(default_factory=Limited, alias="stop:max-tokens")
    aborted: Limited = Field(default_factory=Limited, alias="stop:aborted")
    interrupted: Limited = Field(default_factory=Limited, alias="stop:interrupted")
    retry: Retry = Field(default_factory=Retry)
    stall: Stall = Field(default_factory=Stall)
    test: Category = Field(default_factory=Category)
    goodbye: Category = Field(default_factory=Category)

    @property
    def by_name(self) -> dict[str, Category]:
        return {field.alias or name: getattr(self, name) for name, field in type(self).model_fields.items()}


class Watchdog(Settings):
    enabled: bool = False
    heartbeat_file: str = ""
    """A relative path starts at the DSH home."""
    interval_ms: _Period = 5000
    stale_ms: _Period = _MINUTE
    repeat_ms: _Ms = 60 * _MINUTE
    template: _Template = ""
    ping_url: _SecretAddress = SecretStr("")

    @property
    def beat_seconds(self) -> float:
        """Often enough that a live host never seems dead, whatever `intervalMs` says."""
        return min(self.interval_ms, self.stale_ms / 3) / 1000

    def file(self, home: Path) -> Path:
        return home / Path(self.heartbeat_file or Path(STORE, "heartbeat")).expanduser()


class NotifySettings(Addressee):
    enabled: bool = True
    webhook_url: _SecretAddress = SecretStr("")
    app_id: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w-]*$")] = ""
    base_url: Annotated[str, Field(min_length=1), AfterValidator(_address)] = "https://open.feishu.cn"
    approvers: list[Annotated[_UserId, Field(min_length=1)]] | None = None
    """Whose clicks count. Unset, it is whoever paired; empty, it is nobody."""
    routes: list[Route] = Field(default=[], max_length=1000)
    apprise_urls: Annotated[SecretStr, BeforeValidator(_joined)] = SecretStr("")
    language: Literal["auto", "en", "zh"] = "auto"
    web_url: _Address = ""
    dry_run: bool = False
    grace_ms: _Ms = 500
    debounce_ms: _Ms = 3000
    timeout_ms: _Period = 30_000
    setup_timeout_ms: _Period = 180_000
    categories: Categories = Field(default_factory=Categories)
    watchdog: Watchdog = Field(default_factory=Watchdog)

    @model_validator(mode="before")
    @classmethod
    def _keep_secrets_out(cls, raw: Any) -> Any:
        for key, name in (("appSecret", APP_SECRET), ("webhookSecret", WEBHOOK_SECRET)):
            if isinstance(raw, dict) and key in raw:
                raise ValueError(f"take {key} out of this file; save it under Settings, Notifications, or set {name}")
        return raw

    @property
    def is_in_use(self) -> bool:
        ways = self.webhook_url, self.app_id, self.apprise_urls, self.target, self.dry_run, self.watchdog.enabled
        return self.enabled and any(ways)

    def addressee(self, path: str, title: str) -> Addressee:
        """Who hears of a workspace. The path comes first, since two projects can share a name."""
        bound = [route for route in self.routes if route.target]
        by_path = [route for route in bound if path and route.path and Path(route.path) == Path(path)]
        by_title = [route for route in bound if title and route.title == title]
        return next(iter(by_path + by_title), self)

    def approvers_of(self, path: str, title: str) -> set[str]:
        if self.approvers is not None:
            return set(self.approvers)
        return {self.user_id, self.addressee(path, title).user_id} - {""}


async def secrets_of(host: Host) -> dict[str, str]:
    return {name: (await host.secret(name) or "").strip() for name in SECRET_NAMES}


def read_settings(home: Path) -> NotifySettings:
    return load_settings(NotifySettings, settings_file(home, STORE))
