"""`jev.config.json`."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from handrail.core.authoriser import Risk
from handrail.core.places import STORES
from handrail.core.support.settings import BadValue, Settings, load_settings, settings_file
from handrail.core.verdicts import Decision

STORE = STORES["decide"]

BackendName = Literal["typesafe", "openrouter", "local", "model"]

_Address = Annotated[str, Field(pattern=r"^(https?://[^\s?#]+)?$")]
_Milliseconds = Annotated[int, Field(ge=100, le=30_000)]
# An earlier plugin could be told to allow on a failure.
_OnFailure = Annotated[Literal["escalate", "deny"], BeforeValidator(lambda it: "escalate" if it == "allow" else it)]


class Cuts(NamedTuple):
    allow: float
    ask: float

    def decide(self, probability: float) -> Decision:
        return "pass" if probability >= self.allow else "ask" if probability >= self.ask else "deny"


class DecideSettings(Settings):
    model_config = ConfigDict(strict=True)

    enabled: bool = False
    """Every conversation is in the mode, not only those that use its preset."""
    backend: Literal[BackendName, "auto"] = "typesafe"
    """`auto` takes the first of typesafe and openrouter that has a key, or else the conversation's own model."""
    model: str = Field(default="jev-1.13.0", min_length=1)
    """The TypeSafe model. The cuts hold for one version at most."""
    base_url: _Address = ""
    """TypeSafe's address, without /v1. It outranks TYPESAFE_BASE_URL."""
    openrouter_url: _Address = "https://openrouter.ai/api/alpha/decisions"
    openrouter_model: str = Field(default="typesafe/jev-1.13", min_length=1)
    """The same version under OpenRouter's name for it."""
    local_url: _Address = ""
    """A server of your own that speaks TypeSafe's protocol, without /v1."""
    openrouter_may_allow: bool = False
    local_may_allow: bool = False
    model_may_allow: bool = False
    """Whether the backend `model` may let a call run, rather than only ask or deny."""

    controlled_flow: bool = True
    """Read the files that a request names before the main model starts."""
    semantic_reads: bool = True
    """Ask the backend which file is meant, when code cannot tell."""
    controlled_threshold: float = Field(default=0.9, ge=0.9, le=1)
    selector_timeout_ms: _Milliseconds = 2500

    auto_gate: bool = True
    """Ask the backend whether the person asked for a risky call."""
    shadow: bool = False
    """Only record its answers. The guard decides as it does outside the mode."""
    gate_at_risk: int = Field(default=2, ge=2, le=3)
    """The guard keeps its own question for calls below this level."""
    authorize_threshold: float = Field(default=0.85, ge=0.5, le=1)
    """From this probability a call runs."""
    authorize_ask_band: float = Field(default=0.55, ge=0, le=1)
    """Below this probability a call is denied. Between the two, the person is asked."""
    on_gate_failure: _OnFailure = "escalate"
    gate_timeout_ms: _Milliseconds = 3500

    max_decisions: int = Field(default=200, ge=0)
    """Questions to the backend in one conversation."""
    max_gate_checks: int = Field(default=50, ge=0)
    auto_route: bool = False
    """Add advice on the next step to each message."""
    status_context: bool = False
    """Add the counters to each message."""
    ledger: bool = True
    ledger_days: int = Field(default=90, ge=1, le=36_500)
    """Counting only days on which something was recorded."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.authorize_ask_band > self.authorize_threshold:
            raise BadValue("authorizeAskBand must not be above authorizeThreshold", "拒绝的概率不能高于放行的概率")
        if self.backend == "local" and not self.local_url:
            raise BadValue("the backend local needs localUrl", "请先填写自建服务的地址（localUrl）")
        if not self.openrouter_url:
            raise BadValue("openrouterUrl must not be empty", "OpenRouter 地址不能为空")
        return self

    @property
    def cuts(self) -> Cuts:
        return Cuts(self.authorize_threshold, self.authorize_ask_band)

    @property
    def backends(self) -> tuple[BackendName, ...]:
        """The first that has what it needs is used. A named backend never gives way to another."""
        return ("typesafe", "openrouter", "model") if self.backend == "auto" else (self.backend,)

    def checks(self, risk: Risk) -> bool:
        return self.auto_gate and risk.level >= self.gate_at_risk

    def may_allow(self, backend: str) -> bool:
        trusted = {
            "openrouter": self.openrouter_may_allow,
            "local": self.local_may_allow,
            "model": self.model_may_allow,
        }
        return trusted.get(backend, backend == "typesafe")


def read_settings(home: Path) -> DecideSettings:
    return load_settings(DecideSettings, settings_file(home, STORE))
