"""What `agent-guard.config.json` may hold."""

import dataclasses
import os
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from handrail.core.calls import ArgumentRole, ToolCall
from handrail.core.places import STORES
from handrail.core.requests.settings import RequestSettings
from handrail.core.support.settings import BadValue, Settings
from handrail.guard.checkpoints import CheckpointSettings
from handrail.guard.judging.rules import EXCEPTABLE

STORE = STORES["guard"]


def _absolute(path: str) -> str:
    if not os.path.isabs(expanded := os.path.expanduser(path)):
        raise BadValue("must be an absolute path, or start with ~", "必须是绝对路径，或以半角的 ~ 开头")
    return expanded


def _exceptable(rule: str) -> str:
    if rule not in EXCEPTABLE:
        raise BadValue(
            f"must be one of {', '.join(EXCEPTABLE)}; hard and storage rules have no exceptions",
            f"必须是 {', '.join(EXCEPTABLE)} 之一；硬性规则和存储规则没有例外",
        )
    return rule


AbsolutePath = Annotated[str, AfterValidator(_absolute)]


class ExampleCall(Settings):
    tool: str
    """The tool's name."""
    args: dict[str, Any] = {}
    """Its arguments."""


class Examples(Settings):
    match: tuple[str | ExampleCall, ...] = Field(min_length=1)
    """Commands or calls that the entry must apply to."""
    no_match: tuple[str | ExampleCall, ...] = ()
    """Commands that it must leave alone."""
    tool: Literal["bash", "pwsh"] = "bash"
    """The shell in which the examples are written."""


class Pattern(Settings):
    """Picks effects by the tool or program that has them, by the paths that they change, or by several of these."""

    tool: str = ""
    """A tool's name, such as `mcp__db__query`. It may hold `*` and `?`."""
    command: str = ""
    """A program, then words that its arguments must include in this order. Words may hold `*`, `?` and `|`."""
    subcommands: tuple[str, ...] = ()
    """What the program's operands must start with, one of them."""
    unless: str = ""
    """Arguments with which the program is left alone."""
    paths: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    """Files or folders, absolute or relative to the workspace. They may hold `*` and `?`."""
    examples: Examples
    """Checked whenever the settings are loaded."""

    @model_validator(mode="after")
    def _picks_something(self) -> Self:
        if not (shlex.split(self.command) or self.paths or self.tool):
            raise BadValue("needs a command, paths, or both, or a tool", "需要填写命令、路径或工具")
        if (self.subcommands or self.unless) and not self.command.strip():
            raise BadValue("subcommands and unless need a command", "填写子命令或排除参数时必须同时填写命令")
        return self


class UserRule(Pattern):
    id: str = Field(pattern=r"^[\w-]{1,60}$")
    """The name under which refusals and the journal cite the rule."""
    decision: Literal["ask", "deny"] = "ask"
    """What happens to a call that matches."""
    reason: str = Field(min_length=1)
    """Shown to the person and the model. Say what to do instead."""


class RuleException(Pattern):
    rule: Annotated[str, AfterValidator(_exceptable), Field(json_schema_extra={"enum": [*EXCEPTABLE]})]
    """The risk rule that matching effects do not trigger."""


class ToolArguments(Settings):
    tool: str = Field(min_length=1)
    """A tool's name. It may hold `*` and `?`."""
    arguments: dict[str, ArgumentRole] = Field(min_length=1)
    """What each of these keys holds, at any depth."""


class GuardSettings(Settings):
    enabled: bool = True
    """Off, the guard judges and records nothing."""
    goal_class: Literal["display", "workspace-content", "tooling", "maintenance"] = "workspace-content"
    """How far the agent's work is meant to reach. With `display`, any change to core data is denied."""
    protected_paths: tuple[AbsolutePath, ...] = ()
    """Other applications' private storage."""
    rules: tuple[UserRule, ...] = ()
    """Your own rules."""
    exceptions: tuple[RuleException, ...] = ()
    """Where a risk rule does not apply."""
    tools: tuple[ToolArguments, ...] = ()
    """What the arguments of unfamiliar tools are, where their names mislead."""
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    """Further ports on which DSH may listen."""
    circuit_threshold: int = Field(default=2, ge=1)
    """Writes to one watched path after which the breaker trips."""
    backup_enabled: bool = True
    """Off, a change to a protected file that exists is denied, since it cannot be backed up."""
    max_backup_bytes: int = Field(default=8 * 2**20, ge=1024)
    """The largest backup for one call."""
    keep_backups: int = Field(default=200, ge=1)
    """The newest backups to keep."""
    journal_enabled: bool = True
    """Keep the journal."""
    snapshot_enabled: bool = True
    """Keep snapshots of DSH's storage."""
    snapshot_min_interval_ms: int = Field(default=60_000, ge=0)
    """The shortest time between routine snapshots."""
    keep_recent: int = Field(default=30, ge=1)
    """The newest snapshots to keep."""
    keep_hourly: int = Field(default=24, ge=0)
    """Hours for which one snapshot each is kept."""
    keep_daily: int = Field(default=14, ge=0)
    """Days for which one snapshot each is kept."""
    checkpoints: CheckpointSettings = Field(default={}, validate_default=True)
    """Workspace checkpoints."""
    requests: RequestSettings = Field(default={}, validate_default=True)
    """How long calls and requests wait for the person."""
    dir: AbsolutePath | None = None
    """The guard's data folder, if not `agent-guard` in the DSH home."""

    def with_roles(self, call: ToolCall) -> ToolCall:
        named = [entry for entry in self.tools if call.is_named(entry.tool)]
        return dataclasses.replace(call, roles={key: role for entry in named for key, role in entry.arguments.items()})

    def folder(self, dsh_home: str | Path) -> Path:
        return Path(self.dir or Path(dsh_home, STORE))
