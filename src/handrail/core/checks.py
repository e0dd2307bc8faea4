"""What `handrail doctor` and the settings pages say about one thing that Handrail depends on."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from handrail.core.language import Text

REPAIR_FOLDER = Text("repair its owner and permissions", "修复其所有者和权限")
INSTALL_PACKAGE = Text(
    "install it with your package manager, as in `sudo apt-get install {package}`",
    "用包管理器安装，例如 `sudo apt-get install {package}`",
)
SET_KEY = Text(
    "save your DeepSeek key in the web app (`handrail web`, then Settings, Models), or set DEEPSEEK_API_KEY",
    "在网页应用中保存 DeepSeek 密钥（运行 `handrail web`，然后打开“设置 → 模型”），或设置环境变量 DEEPSEEK_API_KEY",
)


def missing_key(said: str) -> Text | None:
    """What to do, if these words hold the host's complaint that it has no DeepSeek key."""
    needed = Text("the model needs a key: {fix}.", "模型需要密钥：请{fix}。").format(fix=SET_KEY)
    return needed if "llm-deepseek: no API key" in said else None


def blocker_of(folder: Path) -> Path | None:
    """The folder, or the nearest that exists above it, if that cannot be written."""
    nearest = next((parent for parent in (folder, *folder.parents) if os.path.exists(parent)), folder)
    return None if os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK) else nearest


def install_library(name: str) -> Text:
    """The command that adds a library to this very environment. One that uv made has no pip."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    command = f"{python} -m pip install" if importlib.util.find_spec("pip") else f"uv pip install --python {python}"
    return Text("run `{command} {name}`", "运行 `{command} {name}`").format(command=command, name=name)


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    detail: Text
    fix: Text | None = None
    """None if nothing is wrong."""
    optional: bool = False
    """Handrail works without it."""

    @property
    def ok(self) -> bool:
        return self.fix is None
