"""What `handrail doctor` knows of the hosts that the person starts. It speaks only of those that have reported."""

import dataclasses
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from handrail.cli.preflight import other_hosts
from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.dsh.compatibility import Sighting, sightings
from handrail.dsh.install import installed_row, is_outdated
from handrail.dsh.launch import is_bundled

_OURS = re.compile(r"^handrail\.sidecar$|handrail[\\/]launch[\\/]")
_SEEN = Text(
    "{executable}, profile {profile}, at {time}: {found}. Seams found: {seams}. {gate}",
    "{executable}，配置档 {profile}，{time}：{found}。已找到的接口：{seams}。{gate}",
)
_CHECKED = Text("Its gate has checked a call", "它的守卫已检查过调用")
_NOT_CHECKED = Text("No call has come to its gate yet", "还没有调用经过它的守卫")
_OR_FORGET = Text("{fix}. If you no longer start it, delete {file}", "{fix}。如果不再使用它，请删除 {file}")
_CHANGED = Text(
    "{executable} has changed since it last loaded Handrail, so nothing is known of it",
    "{executable} 在上次加载 Handrail 之后已变更，因此其状态未知",
)
_UNSEEN = Text(
    "no DSH from npm or desktop app has loaded Handrail from this home, so nothing is known of yours",
    "还没有 npm 版或桌面版 DSH 从此目录加载过 Handrail，因此你的 DSH 状态未知",
)
_START_IT = Text(
    "start it, open its page, and run `handrail doctor` again", "启动它并打开页面，然后再次运行 `handrail doctor`"
)
_OUTDATED = Text("the installed bridge is from another version of Handrail", "已安装的桥接程序来自其他版本的 Handrail")
_WITHOUT = Text(
    "NOT PROTECTING the DSH that is running on this home (process {pid}), since Handrail is not running in it",
    "未保护正在使用此目录的 DSH（进程 {pid}）：Handrail 没有在其中运行",
)
_INSTALL = Text("run `handrail install`, and restart that DSH", "运行 `handrail install`，然后重启该 DSH")


def checks(home: Path) -> Iterator[Check]:
    is_installed = installed_row(home) is not None
    if is_installed and is_outdated(home):
        yield Check("bridge", _OUTDATED, _INSTALL, optional=True)
    seen = sightings(home)
    own = [host for host in seen if not is_bundled(host.executable)]
    for host in seen:
        if host in own or (host.missing and host.is_current):
            yield _described(host, home)
    if (running := other_hosts(home)) and not any(map(_has_handrail, running)):
        yield Check("host", _WITHOUT.format(pid=running[0].pid), _INSTALL, optional=not is_installed)
    elif is_installed and not own:
        yield Check("host", _UNSEEN, _START_IT, optional=True)


def _described(host: Sighting, home: Path) -> Check:
    if not host.is_current:
        return Check("host", _CHANGED.format(executable=host.executable), _START_IT, optional=True)
    check = host.check()
    detail = _SEEN.format(
        executable=host.executable,
        profile=host.profile,
        time=time.strftime("%Y-%m-%d %H:%M", time.localtime(host.at)),
        found=check.detail,
        seams=", ".join(seam for seam, is_found in host.seams.items() if is_found),
        gate=_CHECKED if host.has_checked else _NOT_CHECKED,
    )
    return dataclasses.replace(
        check, detail=detail, fix=check.fix and _OR_FORGET.format(fix=check.fix, file=host.file(home))
    )


def _has_handrail(process: psutil.Process) -> bool:
    """A host that Handrail drives may have no sidecar, but has Handrail's patch on its command line."""
    for member in (process, *_descendants(process)):
        with suppress(psutil.Error):
            if any(map(_OURS.search, member.cmdline())):
                return True
    return False


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.Error:
        return []
