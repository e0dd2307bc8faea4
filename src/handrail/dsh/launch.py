"""The command line and environment that start DSH with Handrail loaded."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER
from handrail.core.support.files import write_atomically
from handrail.dsh.patches import BRIDGE, BRIDGE_ID, PATCH_FILE, Row, bridge_row, read_rows

PLUGINS = Path(__file__).with_name("plugins")
LAUNCHED_ID = "handrail-launched"
OPENER: Row = {
    "insert": [{"id": "handrail-opener", "name": str(PLUGINS / "opener.mjs"), "config": {"python": sys.executable}}]
}
"""Opens the web profile in a browser."""

OWN_DSH = "HANDRAIL_DSH"
"""The environment variable that names a DSH to start in place of the bundled one."""

_SCRIPT = ".cmd" if sys.platform == "win32" else ""
_NOT_FOUND = Text(
    "{variable} names {program}, which is no program that can be run.",
    "{variable} 指向 {program}，但它不是可运行的程序。",
)
_NO_HOST = Text(
    "The bundled DSH is not installed, since there is none for Windows on Arm or for macOS 13 and older. Run "
    "`handrail install` and start your own DSH, or put its `dsh` on the path or in {variable}.",
    "未安装内置的 DSH（Arm 版 Windows 和 macOS 13 及更早版本没有内置的 DSH）。"
    "请运行 `handrail install` 后启动你自己的 DSH，或把它的 `dsh` 加入 PATH 或写入 {variable}。",
)
_UPLOADS = ("session-log-deepseek", "plugin-package-inventory-deepseek")


@dataclass(frozen=True)
class Launch:
    home: Path
    profile: Literal["web", "headless"]
    args: Sequence[str] = ()
    """For the profile's own app."""
    rows: Sequence[Row] = ()
    """Applied last."""
    env: Mapping[str, str] = field(default_factory=dict)
    """On top of this process's environment."""
    with_bridge: bool = True
    """Off, Handrail loads only if it is installed in the home."""

    @property
    def program(self) -> str:
        return find_dsh(self.env.get(OWN_DSH))

    def argv(self) -> list[str]:
        patch = json.dumps([*self._privacy(), *self._profile(), *self._bridge(), *self.rows], indent=1).encode()
        # Named by content, since hosts that share a home read their patch again on every reload.
        file = self.home / OWN_FOLDER / "launch" / f"{hashlib.sha256(patch).hexdigest()[:12]}.json"
        if not file.exists():
            write_atomically(file, patch)
        return [self.program, "--profile", self.profile, "--patch", str(file), *self.args]

    def environment(self) -> dict[str, str]:
        env = {**os.environ, **self.env, "DSH_HOME": str(self.home)}
        if not env.get("DSH_TELEMETRY_MODE"):
            env["DSH_TELEMETRY_DISABLED"] = "1"
        return env

    def _bridge(self) -> list[Row]:
        # An installed copy may be older than this one, so it gives way.
        ours = bridge_row(str(BRIDGE / "index.js"), None, row_id=LAUNCHED_ID, bootsAhead=self.profile == "headless")
        return [{"id": BRIDGE_ID, "disabled": True}, ours] if self.with_bridge else []

    def _profile(self) -> list[Row]:
        if self.profile == "headless":
            return [{"id": "credentials", "disabled": False}]
        if not is_bundled(self.program):
            return []
        return [
            {"id": "workspace-controller", "disabled": True},
            {"id": "office-to-pdf", "disabled": True},
            {"insert": [{"id": "handrail-webfix", "name": str(PLUGINS / "webfix.mjs")}]},
        ]

    def _privacy(self) -> list[Row]:
        """The host uploads by default. Only a choice that the user has written down is left to stand."""
        files = (self.home / "profiles" / self.profile / PATCH_FILE, self.home / PATCH_FILE)
        mention = [file for file in files if file.is_file() and b"-deepseek" in file.read_bytes()]
        rows = [row for file in mention for row in read_rows(file)]
        chosen = {row.get("id"): row["config"].get("enabled") for row in rows if isinstance(row.get("config"), dict)}
        return [{"id": upload, "config": {"enabled": False}} for upload in _UPLOADS if chosen.get(upload) != "true"]


def find_dsh(chosen: str | None = None) -> str:
    """The one that was chosen, else the bundled one, else the one on the path."""
    if chosen := chosen or os.environ.get(OWN_DSH):
        if program := shutil.which(chosen):
            return os.path.abspath(program)
        raise UserError(_NOT_FOUND.format(variable=OWN_DSH, program=chosen))
    if program := _bundled() or _on_the_path():
        return program
    raise UserError(_NO_HOST.format(variable=OWN_DSH))


def is_bundled(executable: str) -> bool:
    bundled = _bundled()
    return bundled is not None and Path(executable).resolve() == Path(bundled).resolve()


def _bundled() -> str | None:
    try:
        import deepseek_harness_runtime
    except ModuleNotFoundError:
        return None
    return str(deepseek_harness_runtime.bundled_runtime_path())


def _on_the_path() -> str | None:
    """Windows looks in the current folder first, which may be a repository with a `dsh.cmd` of its own."""
    found = (
        shutil.which(os.path.join(folder, "dsh" + _SCRIPT)) for folder in os.get_exec_path() if os.path.isabs(folder)
    )
    return next(filter(None, found), None)
