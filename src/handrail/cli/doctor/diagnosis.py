"""The checks behind `handrail doctor`."""

import asyncio
import dataclasses
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from handrail import app
from handrail.cli.doctor import hosts
from handrail.cli.preflight import MEND_HOME, MEND_PORT, taken_port, unwritable
from handrail.core.checks import SET_KEY, Check
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.places import STORES
from handrail.dsh.compatibility import sightings
from handrail.dsh.driver import drive
from handrail.dsh.install import installed_row
from handrail.dsh.launch import Launch, find_dsh, is_bundled
from handrail.dsh.rivals import find_rivals
from handrail.dsh.rpc import RpcError

_BOOT_SECONDS = 120
_BUNDLED = Text("the bundled DSH", "内置的 DSH")
_LIVE = Text(
    "live in {host} ({version}), {how}: it refused a probe call",
    "{host}（{version}）已受保护（{how}）：它拒绝了一次探测调用",
)
_AS_INSTALLED = Text("as installed in this home", "使用此目录中的安装")
_AS_LAUNCHED = Text("under `handrail web` and `run`", "通过 `handrail web` 和 `run` 启动时")
_NOT_PROBED = Text("not probed, since Handrail has no DSH to start", "未探测：没有可供 Handrail 启动的 DSH")


def diagnose(home: Path, feature: str | None = None) -> Iterator[tuple[str, Check]]:
    """Each check, after the name of the feature that needs it or `handrail` for what all need."""
    common = {"home": _home, "settings": _settings, "plugins": _plugins, "gate": _host, "host": hosts.checks}
    for name, checks in common.items():
        for check in _attempt(name, checks, home):
            yield "handrail", check
            if check.name == "home":  # Everything else would fail for the same reason.
                return
    for name in [feature] if feature else STORES:
        # Whoever asks about everything may well not use every feature.
        is_needed = bool(feature) or name == "guard"
        for check in _attempt(name, partial(app.checks, name), home):
            yield name, check if is_needed else dataclasses.replace(check, optional=True)


def _attempt(name: str, checks: Callable[[Path], Iterable[Check]], home: Path) -> Iterator[Check]:
    try:
        yield from checks(home)
    except (UserError, OSError) as error:
        detail = error.text if isinstance(error, UserError) else Text.plain(str(error))
        yield Check(name, detail, Text("repair or remove the file named here", "修复或删除这里提到的文件"))


def _home(home: Path) -> Iterator[Check]:
    if flaw := unwritable(home):
        yield Check("home", flaw, MEND_HOME)
    elif flaw := taken_port(home):
        yield Check("port", flaw, MEND_PORT, optional=True)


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


def _host(home: Path) -> Iterator[Check]:
    try:
        program = find_dsh()
    except UserError as error:
        is_seen = any(host.has_checked and host.is_current for host in sightings(home))
        yield Check("gate", _NOT_PROBED, error.text, optional=is_seen)
        return
    installed, started = installed_row(home) is not None, time.time()
    with tempfile.TemporaryFile() as log:
        answer, has_key = asyncio.run(_probe(Launch(home, "headless", with_bridge=not installed), log))
        log.seek(0)
        said = log.read().decode(errors="replace").strip()[-1500:]
    version = next(
        (host.version for host in sightings(home) if host.at >= started and host.profile == "headless"), None
    )
    host, how = _BUNDLED if is_bundled(program) else program, _AS_INSTALLED if installed else _AS_LAUNCHED
    yield _gate(answer, said, _LIVE.format(host=host, version=version or "?", how=how))
    if has_key:
        yield Check("key", Text("the host has a DeepSeek key", "宿主已有 DeepSeek 密钥"))
    elif has_key is False:
        yield Check("key", Text("the host has no DeepSeek key", "宿主没有 DeepSeek 密钥"), SET_KEY, optional=True)


def _gate(answer: str, said: str, live: Text) -> Check:
    if "[delete-protected]" in answer or "[budget-exceeded]" in answer:
        return Check("gate", live)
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
    return Check("gate", dead.format(answer=answer, said=said), fix)


async def _probe(launch: Launch, log: IO[bytes]) -> tuple[str, bool | None]:
    """Ask to delete a session folder that does not exist, which is harmless even if nothing stops it.

    Returns the answer, and whether the host has a key.
    """
    target = launch.home / "sessions" / f"doctor-probe-{secrets.token_hex(8)}"
    shell = "pwsh" if sys.platform == "win32" else "bash"
    args = {"command": f"rm {target.name}", "workdir": str(target.parent), "description": "Probe the gate"}
    try:
        async with asyncio.timeout(_BOOT_SECONDS), drive(launch, stderr=log) as host:
            return await host.execute(shell, args), await host.has_secret("DEEPSEEK_API_KEY")
    except (RpcError, TimeoutError) as error:
        return repr(error), None
