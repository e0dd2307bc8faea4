"""The command line and environment that start the bundled DSH with Handrail loaded."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from handrail.core.places import OWN_FOLDER
from handrail.core.support.files import write_atomically
from handrail.dsh.patches import BRIDGE, BRIDGE_ID, PATCH_FILE, Row, bridge_row, read_rows

PLUGINS = Path(__file__).with_name("plugins")
LAUNCHED_ID = "handrail-launched"
OPENER: Row = {
    "insert": [{"id": "handrail-opener", "name": str(PLUGINS / "opener.mjs"), "config": {"python": sys.executable}}]
}
"""Opens the web profile in a browser."""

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

    def argv(self) -> list[str]:
        patch = json.dumps([*self._privacy(), *self._profile(), *self._bridge(), *self.rows], indent=1).encode()
        # Named by content, since hosts that share a home read their patch again on every reload.
        file = self.home / OWN_FOLDER / "launch" / f"{hashlib.sha256(patch).hexdigest()[:12]}.json"
        if not file.exists():
            write_atomically(file, patch)
        return [str(bundled_runtime_path()), "--profile", self.profile, "--patch", str(file), *self.args]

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


def bundled_runtime_path() -> Path:
    import deepseek_harness_runtime  # What starts no host works without it.

    return Path(deepseek_harness_runtime.bundled_runtime_path())


def is_bundled(executable: str) -> bool:
    """Whether a running host is the very one that Handrail launches."""
    return Path(executable).resolve() == bundled_runtime_path().resolve()
