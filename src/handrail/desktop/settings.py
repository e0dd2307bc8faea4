"""`desktop-hand.config.json`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, model_validator

from handrail.core.places import STORES
from handrail.core.support.settings import BadValue, Settings, load_settings, settings_file
from handrail.desktop.screen import ScreenError, parse_keys

STORE = STORES["desktop"]

Approval = Literal["ask", "grant"]
DeleteMode = Literal["direct", "trash", "forbid"]

DELETE_MODES: tuple[DeleteMode, ...] = ("direct", "trash", "forbid")
"""From the loosest to the strictest."""

_POSIX_SYSTEM = ("/bin", "/boot", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr", "/var/lib")
_MACOS_SYSTEM = ("/Applications", "/Library", "/System", "/bin", "/etc", "/sbin", "/usr")
_WINDOWS_SYSTEM = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMDATA")


def system_folders() -> tuple[str, ...]:
    windows = tuple(filter(None, map(os.environ.get, _WINDOWS_SYSTEM)))
    return {"win32": windows, "darwin": _MACOS_SYSTEM}.get(sys.platform, _POSIX_SYSTEM)


def _absolute(path: str) -> str:
    if "\0" in path or not os.path.isabs(path := os.path.expanduser(path)):
        raise BadValue("give an absolute path, or one that starts with ~", "请填写绝对路径，或以半角的 ~ 开头的路径")
    return os.path.normpath(path)


def _keys(keys: str) -> str:
    try:
        parse_keys(keys)
    except ScreenError:
        raise BadValue(
            "give a key or a chord, such as Pause or ctrl+shift+f8", "请填写按键或组合键，例如 Pause 或 ctrl+shift+f8"
        ) from None
    return keys


Absolute = Annotated[str, AfterValidator(_absolute)]
Count = Annotated[int, Field(ge=1, le=1_000_000_000, strict=True)]


class Approvals(Settings):
    file_mutations: Approval = "ask"
    direct_delete: Approval = "ask"
    drag: Approval = "ask"
    combo: Approval = "ask"
    text: Approval = "grant"
    authorize: Literal["ask"] = "ask"
    policy_override: Approval = "ask"


class ZoneSetting(Settings):
    path: Absolute
    reason: str = ""


class PathOverride(Settings):
    path: Absolute
    mode: DeleteMode
    reason: str = ""


class Deleting(Settings):
    mode: DeleteMode = "trash"
    direct_delete_requires_unlock: StrictBool = True
    path_overrides: list[PathOverride] = []
    allowed_roots: list[Absolute] = []


class PolicySettings(Settings):
    readonly: list[ZoneSetting] = []
    write_protected: list[ZoneSetting] | None = None
    """None stands for the system's folders."""
    delete: Deleting = Field(default_factory=Deleting)


class Limits(Settings):
    input_default_minutes: Count = 10
    input_default_actions: Count = 200
    files_default_minutes: Count = 5
    files_default_actions: Count = 50
    max_minutes: Count = 120
    max_actions: Count = 2000
    max_file_actions: Count = 10_000

    def most_actions(self, mode: str) -> int:
        """A `maxActions` that the person has written binds files too, unless they have written the other as well."""
        is_shared = "max_actions" in self.model_fields_set and "max_file_actions" not in self.model_fields_set
        return self.max_file_actions if mode == "files" and not is_shared else self.max_actions

    @model_validator(mode="after")
    def _defaults_fit(self) -> Self:
        for name in sorted(name for name in self.model_fields_set if "default" in name):
            most = self.max_minutes if name.endswith("minutes") else self.most_actions(name.partition("_")[0])
            if getattr(self, name) > most:
                raise BadValue(f"{type(self).model_fields[name].alias} is above its maximum", "默认值不能超过上限")
        return self


class TrashSettings(Settings):
    dir: Absolute | None = None
    keep_days: Count | None = None


class AuditSettings(Settings):
    dir: Absolute | None = None
    keep_days: Count = 90


class Emergency(Settings):
    hotkey: Annotated[str, AfterValidator(_keys)] = "Pause"


class Typing(Settings):
    sensitive_title_patterns: list[str] = ["password", "sign in", "login", "bank", "wallet", "密码", "登录", "支付"]
    max_text_length: Count = 10_000


class Reading(Settings):
    max_read_bytes: Count = 1 << 20


class DesktopSettings(Settings):
    enabled: StrictBool = True
    approval: Approvals = Field(default_factory=Approvals)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    session: Limits = Field(default_factory=Limits)
    trash: TrashSettings = Field(default_factory=TrashSettings)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    emergency: Emergency = Field(default_factory=Emergency)
    input: Typing = Field(default_factory=Typing)
    files: Reading = Field(default_factory=Reading)


def read_settings(home: Path) -> DesktopSettings:
    return load_settings(DesktopSettings, settings_file(home, STORE))
