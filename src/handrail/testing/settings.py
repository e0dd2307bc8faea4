"""`testing.config.json`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from handrail.core.language import Text
from handrail.core.places import STORES
from handrail.core.support.settings import Settings, load_settings, settings_file
from handrail.testing.engine.origins import origin_of
from handrail.testing.plan.conditions import Locale, Viewport
from handrail.testing.secrets.vault import REFERENCE

STORE = STORES["testing"]

OFF = Text("Testing is switched off in testing.config.json.", "测试功能已在 testing.config.json 中关闭。")


def _address(url: str) -> str:
    origin_of(url)
    return url


Origin = Annotated[str, AfterValidator(origin_of)]
Seconds = Annotated[float, Field(gt=0, le=86_400, strict=True)]


def _reference(password: str) -> str:
    if not REFERENCE.fullmatch(password):
        raise ValueError("write it as ${secret:NAME}, and set the environment variable NAME")
    return password


class Credentials(Settings):
    username: str
    password: Annotated[str, AfterValidator(_reference)]

    @property
    def secret(self) -> str:
        return REFERENCE.findall(self.password)[0]  # type: ignore[no-any-return]


class RunSettings(Settings):
    enabled: bool = True
    output_dir: str = Field(default="artifacts/runs", min_length=1)
    base_url: Annotated[str, AfterValidator(_address)] | None = None
    """The application that a case means if it names no address."""
    origins: list[Origin] = []
    secret_origins: dict[str, list[Origin]] = {}
    """Where each named secret may be sent."""
    http_credentials: dict[Origin, Credentials] = {}
    certificates: dict[Origin, Annotated[str, Field(min_length=1)]] = {}
    """The PEM file of each site's private CA or own certificate, or `any`."""
    viewport: Viewport = ""
    device: str = ""
    locale: Locale = ""
    timezone: str = ""
    """These four are for the cases that ask for none."""
    headed: bool = False
    trace: bool = False
    retries: int = Field(default=0, ge=0, le=10)
    live_view: bool = False
    recording: bool = False
    replay: Literal["repair", "strict", "record", "off"] = "repair"
    audit: bool = True
    keep_runs: int = Field(default=200, gt=0)
    browser_path: str | None = None
    browser_endpoint: str | None = Field(default=None, pattern="^wss?://")
    """A Playwright server, to use instead of this machine's browser."""
    planning_seconds: Seconds = 180
    step_seconds: Seconds = 180
    cleanup_seconds: Seconds = 60
    grace_seconds: Seconds = 10
    check_seconds: Seconds = 5
    """How long an element is waited for, and a page check is polled."""
    load_seconds: Seconds = 30
    """How long a page may load, and a read-only request take."""
    max_revisions: int = Field(default=10, gt=0)

    def seconds_for(self, phase: str) -> float:
        """The budget of one step in that phase."""
        return self.cleanup_seconds if phase == "cleanup" else self.step_seconds


def read_settings(home: Path) -> RunSettings:
    return load_settings(RunSettings, settings_file(home, STORE))
