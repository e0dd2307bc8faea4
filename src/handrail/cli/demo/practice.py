"""`handrail demo --practice`: a shell in which the guides can be followed with no key."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from handrail.cli.demo.lessons import FILES, PracticeModel
from handrail.cli.terminal import say
from handrail.core.errors import UserError
from handrail.core.language import Language, Text, system_language
from handrail.core.support.children import overhear_interrupts
from handrail.core.support.files import OWNER_ONLY

# A start-up file could point DSH back at the person's own home and key.
_SHELL = ["powershell", "-NoLogo", "-NoProfile"] if sys.platform == "win32" else ["bash", "--norc"]
_GIT_SETTINGS = """
[user]
name = Practice
email = practice@example.test
[commit]
gpgSign = false
[core]
hooksPath = .git/hooks
autocrlf = false
"""

_WELCOME = Text(
    "This is a practice shell in a sample project, with a DSH home of its own.\n"
    "A scripted model stands in for the real one, and knows only the tasks in the guides.\n"
    "Type exit to leave. That deletes {root} and all that is in it.",
    "这是一个练习用的 shell，位于示例项目中，使用单独的 DSH 目录。\n"
    "模型由脚本代替，只会做指南里的那几件事。\n"
    "输入 exit 退出。退出时会删除 {root} 及其中的全部内容。",
)
_NO_GIT = Text("The sample project is a git repository. Please install git.", "示例项目是一个 git 仓库，请先安装 git。")


def practise() -> None:
    if not shutil.which("git"):
        raise UserError(_NO_GIT)
    overhear_interrupts()
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))
    with practice(Path.home(), system_language()) as (root, env):
        say(_WELCOME.format(root=root))
        subprocess.call(_SHELL, cwd=root / "shop", env=os.environ | env)


@contextmanager
def practice(parent: Path, language: Language) -> Iterator[tuple[Path, dict[str, str]]]:
    """A new folder with the sample files, and the environment in which `handrail` uses its home and its model.

    The temp folder will not do as the parent, since the guard and undo take what lies there for worthless.
    """
    names = itertools.chain(["handrail-practice"], (f"handrail-practice-{number}" for number in itertools.count(2)))
    root = next(parent.resolve() / name for name in names if not os.path.lexists(parent / name))
    root.mkdir(OWNER_ONLY)
    try:
        for name, text in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.of(language).encode())
        _commit(root / "shop")
        (root / ".dsh").mkdir(OWNER_ONLY)
        env = {
            "DSH_HOME": str(root / ".dsh"),
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "PS1": Text("practice $ ", "练习 $ ").of(language),
            "HISTFILE": "",
            "BASH_SILENCE_DEPRECATION_WARNING": "1",
        }
        with PracticeModel(root, language) as model:
            yield root, env | model.env
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _commit(project: Path) -> None:
    git = partial(subprocess.check_call, cwd=project)
    git(["git", "-c", "init.defaultBranch=main", "init", "-q"])
    with (project / ".git/config").open("a", encoding="utf-8") as settings:
        settings.write(_GIT_SETTINGS)
    git(["git", "add", "."])
    git(["git", "commit", "-qm", "Open the shop"])
