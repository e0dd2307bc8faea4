"""Where things are on the machine that runs the agent."""

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from handrail.core.support.paths import NATIVE, PathRules

SETTINGS_SUFFIX = ".config.json"
STORES = {
    "guard": "agent-guard",
    "testing": "testing",
    "desktop": "desktop-hand",
    "notify": "lark-notify",
    "decide": "jev",
}
"""Each names a feature's data folder and, with `SETTINGS_SUFFIX`, its settings file, both in the DSH home."""

OWN_FOLDER = "handrail"
"""Holds the installed bridge and the launch patches, in the DSH home."""

RUN_FOLDER = re.compile(r"run-\d{8}-\d{6}-[0-9a-f]{6}")
"""The name of a test run's records, which lie in a workspace and yet are not the agent's work."""

REPLAY_SUFFIX = ".replay.json"
"""Added to the name of a case file, it names its recordings."""

SHOTS_FOLDER = ".desktop-hand"
"""The desktop's screenshots, which lie in a workspace and are not the agent's work either."""


def find_dsh_home(explicit: str | os.PathLike[str] | None = None) -> Path:
    return Path(explicit or os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


@dataclass(frozen=True, slots=True)
class Places:
    """The folders and the environment against which calls are read and judged."""

    user_home: str
    dsh_home: str
    temp: tuple[str, ...]
    """The system's temp folders, resolved. New temp files go to the first."""
    env: Mapping[str, str] = field(repr=False)
    """What the agent's shell inherits."""
    paths: PathRules = NATIVE

    @classmethod
    def here(cls, dsh_home: Path) -> "Places":
        temp = (tempfile.gettempdir(), *(() if NATIVE.windows else ("/tmp", "/var/tmp")))
        home = str(Path.home())
        return cls(
            user_home=home,
            dsh_home=str(dsh_home),
            temp=tuple(dict.fromkeys(map(NATIVE.resolve, temp))),
            env={"HOME": home, "USERPROFILE": home, **os.environ, "DSH_HOME": str(dsh_home)},
        )
