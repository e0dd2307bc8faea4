"""Places that are off limits, and whether a path touches one by any of its names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.core.support.paths import NATIVE, PathRules
from handrail.core.support.threads import cached_property
from handrail.desktop.refusals import Refusal, by_policy

Code = Literal["readonly-zone", "write-protected"]
Verb = Literal["read", "list", "write", "move", "copy", "delete", "restore", "open"]
Identity = tuple[int, int]

_VERBS = {
    "read": "读取",
    "list": "列出",
    "write": "写入",
    "move": "移动",
    "copy": "复制",
    "delete": "删除",
    "restore": "恢复",
    "open": "打开",
}
_KINDS = {
    "readonly-zone": Text("read-only zone", "只读禁区"),
    "write-protected": Text("write-protected zone", "写保护区"),
}
_INSIDE = Text(
    'denied: cannot {verb} "{path}": path matches {kind} "{zone}"{reason}.{meaning} Do not reach it another way.',
    '无法{verb} "{path}"：该路径位于{kind} "{zone}" 内{reason}。请勿换一种方式访问。',
)
_ABOVE = Text(
    'denied: cannot {verb} "{path}": it contains {kind} "{zone}"{reason}.{meaning} '
    "Name the files or folders beside the zone; desktop_hand_list_dir shows them.",
    '无法{verb} "{path}"：其中包含{kind} "{zone}"{reason}。请逐个指定禁区以外的文件或文件夹。',
)
_SUMMARIES = {
    "readonly-zone": Text(
        "It would {verb} {path}, and {zone} is a no-access zone{why}.",
        "它会{verb} {path}，而 {zone} 是禁止访问区{why}。",
    ),
    "write-protected": Text(
        "It would {verb} {path}, and {zone} may not be changed{why}.", "它会{verb} {path}，而 {zone} 不可修改{why}。"
    ),
}
_NO_ACCESS = " Despite its name, that zone allows no access at all."


class FileIdentities:
    """What the disk calls each path. One call's zones share it, so that none asks twice."""

    def __init__(self) -> None:
        self.own = cache(_identity)
        self._found: dict[str, list[Identity]] = {}

    def of(self, path: str) -> list[Identity]:
        """Those of the path and of the folders above it, as far as they exist."""
        if path not in self._found:
            self._found[path] = list(filter(None, map(self.own, upwards(path))))
        return self._found[path]


@dataclass(frozen=True)
class Area:
    """A file or folder with all that lies below it, as the disk is when it is first asked."""

    path: str
    paths: PathRules = NATIVE

    @cached_property
    def real(self) -> str:
        return self.paths.resolve(self.path)

    @cached_property
    def roots(self) -> set[str]:
        if self.real == self.path:
            return {self.path}
        return {self.path, self.real, self.paths.resolve(self.path, follow=False)}

    def holds(self, path: str) -> bool:
        return any(self.paths.contains(root, path) for root in self.roots)

    def lies_in(self, folder: str) -> bool:
        return any(self.paths.contains(folder, root) for root in self.roots)


@dataclass(frozen=True, kw_only=True)
class Zone(Area):
    code: Code
    source: Literal["config", "session", "builtin"]
    reason: str = ""
    identities: FileIdentities = field(default_factory=FileIdentities)

    def holds(self, path: str) -> bool:
        # Names alone miss a second mount, and a volume that ignores case on a system that does not.
        return super().holds(path) or (bool(self._ancestry) and self._ancestry[0] in self.identities.of(path))

    def lies_in(self, folder: str) -> bool:
        return super().lies_in(folder) or (bool(self._ancestry) and self.identities.own(folder) in self._ancestry)

    def refusal(self, verb: Verb, path: str, *, inside: bool = True) -> Refusal:
        reason = (_INSIDE if inside else _ABOVE).format(
            verb=Text(verb, _VERBS[verb]),
            path=path,
            kind=self.kind,
            zone=self.path,
            reason=self._why,
            meaning=_NO_ACCESS if self.code == "readonly-zone" else "",
        )
        summary = _SUMMARIES[self.code].format(verb=Text(verb, _VERBS[verb]), path=path, zone=self.path, why=self._why)
        return by_policy(self.code, reason, self.rule, summary)

    @property
    def kind(self) -> Text:
        return _KINDS[self.code]

    @property
    def meaning(self) -> str:
        """For the model, which would take "read-only" at its word."""
        return "no access" if self.code == "readonly-zone" else "no changes"

    @property
    def rule(self) -> Record:
        return {"kind": "prefix", "pattern": self.path, "display": self.path, "source": self.source}

    @property
    def _why(self) -> str:
        return f" ({self.reason})" if self.reason else ""

    @cached_property
    def _ancestry(self) -> list[Identity]:
        """The identities of the zone and of the folders above it, if it is the person's and exists."""
        return self.identities.of(self.real) if self.source != "builtin" and self.identities.own(self.real) else []


def upwards(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) != path:
        yield path
        path = parent


def _identity(path: str) -> Identity | None:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None
