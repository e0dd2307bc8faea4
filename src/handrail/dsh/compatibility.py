"""Which hosts Handrail supports, and a record of each one that has loaded it, for the page and `handrail doctor`."""

import dataclasses
import hashlib
import json
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handrail.core.checks import Check
from handrail.core.language import Text
from handrail.core.places import OWN_FOLDER
from handrail.core.support.files import write_atomically

log = logging.getLogger(__name__)

BUNDLED = "0.2.1-rc.2"
OLDEST, NEWEST = "0.2.1-rc.2", "0.2.3"
"""The supported hosts. `engines.dsh` in the bridge's package is wider, since DSH loads no gate at all outside that."""

LOSSES = {
    "gate": Text("NOT PROTECTING: tool calls are not checked", "未提供保护：工具调用不会被检查"),
    "tools": Text("Handrail's tools are missing", "缺少 Handrail 的工具"),
    "commands": Text("slash commands are missing", "缺少斜杠命令"),
    "guidance": Text("the model gets no guidance", "模型得不到使用指引"),
    "approvals": Text("DSH shows no approval cards for Handrail", "DSH 不会为 Handrail 显示审批卡片"),
    "confinement": Text("no test run can start in a conversation", "无法在对话中启动测试"),
    "calls": Text("decision mode reads no file early", "决策模式不会提前读取文件"),
    "model": Text("tests get no second reading", "测试无法进行复核"),
    "pictures": Text("the model is shown no screenshots", "模型看不到截图"),
    "questions": Text("plans cannot be reviewed", "无法审阅计划"),
    "credentials": Text("secrets cannot be saved, and must be in the environment", "无法保存密钥，只能使用环境变量"),
    "presets": Text("the JEV preset is missing", "缺少 JEV 预设"),
    "views": Text("Handrail's views are missing from the page", "页面中缺少 Handrail 的视图"),
    "dock": Text("test progress is not shown above the input", "输入框上方不显示测试进度"),
    "header": Text("the title bar has no Handrail buttons", "标题栏中没有 Handrail 按钮"),
    "sidebar": Text("Handrail's sidebar and live view are missing", "缺少 Handrail 的侧边栏和实时画面"),
    "settings": Text("the settings forms are missing", "缺少设置表单"),
    "reply": Text("a command's reply is cut to one line", "命令的回复只显示一行"),
    "models": Text("the Models page has no TypeSafe key", "模型页面中没有 TypeSafe 密钥"),
}
"""What is lost without each seam. `bridge/seams.js` looks for the server's, and `bridge/client.js` for the page's."""

_FORMAT = 1
_VERSION = re.compile(r"(\d+)\.(\d+)\.(\d+)(?:-([a-z]+)\.?(\d*))?")
_RANGE = Text("{oldest} to {newest}", "{oldest} 至 {newest}").format(oldest=OLDEST, newest=NEWEST)
_STANDINGS = {
    "supported": Text("DSH {version} is supported", "DSH {version} 在支持范围内"),
    "older": Text("DSH {version} is older than Handrail supports", "DSH {version} 低于 Handrail 支持的版本"),
    "newer": Text("DSH {version} is newer than Handrail knows", "DSH {version} 高于 Handrail 已知的版本"),
    "unknown": Text("This DSH does not tell its version", "此 DSH 未提供版本号"),
}
_WHOLE = Text("{standing}, and no seam is missing", "{standing}，没有缺失的接口")
_LACKING = Text("{standing}. Here {losses}", "{standing}。在此宿主上：{losses}")
_FIX = Text(
    "use DSH {range}, such as the one that `handrail web` starts, or upgrade Handrail",
    "使用 DSH {range}（例如 `handrail web` 启动的那个），或升级 Handrail",
).format(range=_RANGE)


def standing_of(version: str | None) -> str:
    """Whether it is `supported`, `older`, `newer` or `unknown`."""
    if not (rank := _rank(version or "")):
        return "unknown"
    return "older" if rank < _rank(OLDEST) else "newer" if rank > _rank(NEWEST) else "supported"


def is_newer_than_bundled(version: str | None) -> bool:
    return _rank(version or "") > _rank(BUNDLED)


def _rank(version: str) -> tuple[int | str, ...]:
    """`alpha`, `beta` and `rc` happen to be in order, and before `release`."""
    if not (found := _VERSION.match(version)):
        return ()
    return *map(int, found.group(1, 2, 3)), found[4] or "release", int(found[5] or 0)


@dataclass(frozen=True)
class Sighting:
    """What the bridge found the last time that one profile of one DSH loaded it."""

    executable: str = ""
    manifest: str = ""
    """The host's `package.json`, which changes with an upgrade where the executable is only Node."""
    profile: str = ""
    version: str | None = None
    seams: dict[str, bool] = field(default_factory=dict)
    has_checked: bool = False
    """A call has come to the gate."""
    at: float = 0
    stamp: str = ""

    @property
    def missing(self) -> list[str]:
        return [seam for seam in LOSSES if self.seams.get(seam) is False]

    @property
    def is_current(self) -> bool:
        """That DSH has been neither upgraded nor removed since."""
        return self.stamp == _stamp(self.executable, self.manifest)

    def check(self) -> Check:
        standing = standing_of(self.version)
        said = _STANDINGS[standing].format(version=self.version)
        if self.missing:
            losses = Text.lines(*(LOSSES[seam] for seam in self.missing), separator="; ")
            return Check("host", _LACKING.format(standing=said, losses=losses), _FIX)
        fix = None if standing == "supported" else _FIX
        return Check("host", _WHOLE.format(standing=said), fix, optional=standing != "older")

    def file(self, home: Path) -> Path:
        name = hashlib.sha256(os.fsencode(f"{self.executable}\0{self.profile}")).hexdigest()[:12]
        return _folder(home) / f"{name}.json"


class HostRecord:
    """Keeps the running host's sighting up to date."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._sighting = Sighting()

    def saw_server(self, **found: Any) -> None:
        seen = Sighting(**found, at=time.time())
        seams, stamp = self._sighting.seams | seen.seams, self._sighting.stamp or _stamp(seen.executable, seen.manifest)
        self._keep(dataclasses.replace(seen, seams=seams, stamp=stamp))

    def saw_page(self, seams: Mapping[str, bool]) -> Check | None:
        """What the person must be told, if anything."""
        if not self._sighting.executable:  # A bridge that an earlier Handrail installed reports nothing.
            return None
        known = {seam: found for seam, found in seams.items() if seam in LOSSES}
        self._keep(dataclasses.replace(self._sighting, seams=self._sighting.seams | known))
        return None if (check := self._sighting.check()).ok else check

    def _keep(self, sighting: Sighting) -> None:
        self._sighting = sighting
        content = json.dumps({"format": _FORMAT, **dataclasses.asdict(sighting)}, indent=1).encode()
        try:
            write_atomically(sighting.file(self._home), content, durable=False)
        except OSError as error:
            log.info("The host was not recorded for `handrail doctor`: %s", error)


def sightings(home: Path) -> Sequence[Sighting]:
    """Of the hosts that are still installed, the latest first."""
    return sorted((seen for seen in _read(home) if os.path.exists(seen.executable)), key=lambda seen: -seen.at)


def _read(home: Path) -> Iterator[Sighting]:
    for file in _folder(home).glob("*.json"):
        with suppress(OSError, ValueError, TypeError, AttributeError):  # That host then counts as not seen.
            fields = json.loads(file.read_bytes())
            if fields.pop("format", None) == _FORMAT:
                yield Sighting(**fields)


def _folder(home: Path) -> Path:
    return home / OWN_FOLDER / "hosts"


def _stamp(*files: str) -> str:
    return " ".join(f"{status.st_size}:{status.st_mtime_ns}" for status in map(os.stat, filter(os.path.exists, files)))
