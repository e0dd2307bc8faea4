"""The checks behind `handrail doctor`."""

import asyncio
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from handrail import app
from handrail.core.checks import INSTALL_PACKAGE, Check
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.dsh.driver import drive
from handrail.dsh.install import installed_row
from handrail.dsh.launch import Launch
from handrail.dsh.rivals import find_rivals
from handrail.dsh.rpc import RpcError
from handrail.testing import settings as testing_settings
from handrail.testing.custody import Custody
from handrail.testing.errors import Unusable

_BOOT_SECONDS = 120
_ONLY_FOR = {"journal": "guard", "sandbox": "guard", "git": "guard", "browser": "testing", "quarantine": "testing"}


def diagnose(home: Path, feature: str | None = None) -> Iterator[Check]:
    checks: dict[str, Callable[[Path], Iterator[Check]]] = {
        "settings": _settings,
        "plugins": _plugins,
        "gate": _gate,
        "journal": _journal,
        "sandbox": _sandbox,
        "git": _git,
        "browser": partial(_browser, optional=feature is None),
        "quarantine": _quarantine,
        "key": _key,
    }
    for name, check in checks.items():
        if feature and _ONLY_FOR.get(name, feature) != feature:
            continue
        try:
            yield from check(home)
        except (UserError, OSError) as error:
            detail = error.text if isinstance(error, UserError) else Text.plain(str(error))
            yield Check(name, detail, Text("repair or remove the file named here", "修复或删除这里提到的文件"))


def _settings(home: Path) -> Iterator[Check]:
    app.check_settings(home)
    yield Check("settings", Text("the settings in {home} are valid", "{home} 中的设置有效").format(home=home))


def _plugins(home: Path) -> Iterator[Check]:
    detail = Text(
        "{plugin} uses tool or command names of Handrail's {feature} feature {names}",
        "{plugin} 使用了 Handrail {feature} 功能的工具或命令名称 {names}",
    )
    rivals = list(find_rivals(home))
    for rival in rivals:
        names = f"({', '.join(rival.names)})" if rival.names else ""
        fix = Text("remove it from {file}", "把它从 {file} 中移除").format(file=rival.listed_in)
        yield Check("plugins", detail.format(plugin=rival.plugin, feature=rival.feature, names=names), fix)
    if not rivals:
        yield Check("plugins", Text("no plugin's names collide with Handrail's", "没有插件与 Handrail 的名称冲突"))


def _gate(home: Path) -> Iterator[Check]:
    installed = installed_row(home) is not None
    with tempfile.TemporaryFile() as log:
        answer = asyncio.run(_probe(Launch(home, "headless", with_bridge=not installed), log))
        log.seek(0)
        said = log.read().decode(errors="replace").strip()[-1500:]
    if "[delete-protected]" in answer or "[budget-exceeded]" in answer:
        where = Text("in every profile of this home", "（此目录下的所有配置档）")
        where = (
            where if installed else Text("under `handrail web` and `run`", "（通过 `handrail web` 和 `run` 启动时）")
        )
        live = Text("live {where}: a real host refused a probe call", "已生效{where}：真实宿主拒绝了一次探测调用")
        yield Check("gate", live.format(where=where))
        return
    dead = Text(
        "NOT PROTECTING or not working. The probe call gave: {answer}\n{said}",
        "未提供保护或无法工作。探测调用的结果：{answer}\n{said}",
    )
    fix = Text(
        'check that the guard is not switched off ("enabled") or its row disabled, then reinstall the package and, '
        "if you use a plain `dsh`, run `handrail install` again",
        '确认守卫没有被关闭（"enabled"）、其补丁行没有被禁用；'
        "然后重新安装本包，若直接使用 `dsh`，再运行一次 `handrail install`",
    )
    yield Check("gate", dead.format(answer=answer, said=said), fix)


async def _probe(launch: Launch, log: IO[bytes]) -> str:
    """Ask to delete a session folder that does not exist, which is harmless even if nothing stops it."""
    target = launch.home / "sessions" / f"doctor-probe-{secrets.token_hex(8)}"
    shell = "pwsh" if sys.platform == "win32" else "bash"
    args = {"command": f"rm {target.name}", "workdir": str(target.parent), "description": "Probe the gate"}
    try:
        async with asyncio.timeout(_BOOT_SECONDS), drive(launch, stderr=log) as host:
            return await host.execute(shell, args)
    except (RpcError, TimeoutError) as error:
        return repr(error)


def _journal(home: Path) -> Iterator[Check]:
    setup = app.guard_setup(Places.here(home))
    health = setup.journal.verify()
    if setup.folder.exists() and not os.access(setup.folder, os.W_OK):
        detail = Text("{folder} cannot be written", "{folder} 无法写入").format(folder=setup.folder)
        yield Check("journal", detail, Text("repair its owner and permissions", "修复其所有者和权限"))
    elif health.first_broken:
        detail = Text("the chain is broken at line {line}", "哈希链在第 {line} 行断裂").format(line=health.first_broken)
        fix = Text(
            "find out who edited it, then move journal.jsonl out of {folder}",
            "查明是谁改动了它，然后把 journal.jsonl 移出 {folder}",
        )
        yield Check("journal", detail, fix.format(folder=setup.folder))
    else:
        yield Check(
            "journal",
            Text("{count} record(s), chain intact", "{count} 条记录，哈希链完好").format(count=health.records),
        )


def _sandbox(home: Path) -> Iterator[Check]:
    if sys.platform != "linux":
        return
    if not shutil.which("bwrap"):
        detail = Text("bubblewrap is missing, so DSH refuses shell commands", "缺少 bubblewrap，DSH 会拒绝运行命令")
        yield Check("sandbox", detail, INSTALL_PACKAGE.format(package="bubblewrap"))
    elif error := subprocess.run(["bwrap", "--ro-bind", "/", "/", "true"], capture_output=True, check=False).stderr:
        fix = Text("allow unprivileged user namespaces for bwrap", "允许 bwrap 使用非特权用户命名空间")
        yield Check("sandbox", Text.plain(error.decode(errors="replace").strip()), fix)
    else:
        yield Check("sandbox", Text("bubblewrap works", "bubblewrap 可用"))


def _git(home: Path) -> Iterator[Check]:
    if path := shutil.which("git"):
        yield Check("git", Text.plain(path))
    else:
        detail = Text("git is missing, so the guard asks more often", "缺少 git，守卫会更频繁地询问")
        yield Check("git", detail, INSTALL_PACKAGE.format(package="git"), optional=True)


def _browser(home: Path, *, optional: bool) -> Iterator[Check]:
    from handrail.testing.browser.chromium import Chromium

    async def start_and_close() -> str:
        await (chromium := Chromium(testing_settings.read_settings(home), lambda: ())).start()
        await chromium.close()
        return chromium.program

    try:
        yield Check(
            "browser", Text("{program} starts", "{program} 可以启动").format(program=asyncio.run(start_and_close()))
        )
    except Unusable as error:
        fix = Text(
            "tests of web pages need Chrome, Edge or Chromium; {fix}", "网页测试需要 Chrome、Edge 或 Chromium；{fix}"
        )
        yield Check(
            "browser", Text.plain(str(error)), fix.format(fix=INSTALL_PACKAGE.format(package="chromium")), optional
        )


def _quarantine(home: Path) -> Iterator[Check]:
    if quarantine := Custody(home / testing_settings.STORE).quarantine():
        yield Check("quarantine", quarantine.text, Text.plain("handrail release"))


def _key(home: Path) -> Iterator[Check]:
    if os.environ.get("DEEPSEEK_API_KEY"):
        yield Check("key", Text("DEEPSEEK_API_KEY is set", "已设置 DEEPSEEK_API_KEY"))
    else:
        detail = Text("DEEPSEEK_API_KEY is not in the environment", "环境变量中没有 DEEPSEEK_API_KEY")
        fix = Text(
            "unless you have saved a key in the web app (Settings, Models), do that or set the variable",
            "如果还没有在网页应用（设置 → 模型）中保存密钥，请保存，或设置该环境变量",
        )
        yield Check("key", detail, fix, optional=True)
