"""Which files does a request plainly need? Only names and metadata are looked at."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from handrail.core.support.files import fingerprint
from handrail.core.support.masking import SECRET_FILE
from handrail.core.support.paths import NATIVE

MOST_NOTICE = 14_000

_MOST_REQUEST = 240
_MOST_BYTES = 256 * 1024
_MOST_FILES = 4
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod")
_READMES = ("README.md", "readme.md", "Readme.md", "README.rst", "README.txt", "README")


def _any_of(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII | re.IGNORECASE)


_NOT_PLAIN = re.compile(r"[\r\n;`]|https?:", re.IGNORECASE)
_NOT_A_QUESTION = _any_of(
    "not|don['’]?t|never|ignore|delete|remove|write|edit|commit|push|publish|install|execute|run",
    "不要|不许|忽略|删除|修改|写入|提交|推送|发布|安装|执行|运行|并且|然后|同时",
)
_QUOTED_NAME = re.compile(r"`([^`\s]*[./\\][^`\s]*)`")
_ASKS_WHY = re.compile(r"(?:why\b|[^,.?!，。？！]*为什么)[^,.?!，。？！]*[?？]?", re.IGNORECASE)
"""One clause that asks why, in which "not" and "run" are no orders."""
_MANIFEST_CUE = _any_of("dependencies|framework|scripts", "依赖|框架|脚本|项目清单")
_README_CUE = _any_of("readme", "项目说明")
_CONTRAST = _any_of("instead of|rather than|only", "无需|无须|不必|不用|而非|而不是")
_PLURAL = _any_of("both|respectively", "分别|各自|两个|两份")
_AFRESH = _any_of("again|refresh|reload|recheck|latest|reread", "重新|重读|再读|刷新|最新|再次")

_NAME_START = re.compile(r"(?<![\w./\\~-])(?=\S)", re.ASCII)
_NAME_END = re.compile(r"(?:\.\w[\w-]*|\b[A-Z][\w-]*|[/\\][\w-]+)(?![\w/\\-]|\.\w)", re.ASCII)
_PATH = re.compile(r"[\w.-]*(?:[/\\][\w.-]*|\.\w+)+", re.ASCII)
_NOT_TEXT = re.compile(
    r".*\.(png|jpe?g|gif|webp|bmp|ico|pdf|docx?|xlsx?|pptx?|zip|gz|tar|7z|mp[34]|wav|db|sqlite3?|exe|dll|so|blend)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class File:
    path: str
    size: int
    fingerprint: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Pick:
    files: Sequence[File] = ()
    is_choice: bool = False
    """Only one of the files is meant, the manifest or the README, and code cannot tell which."""
    afresh: bool = False
    """An earlier read will not do."""


def look(path: str, workspace: str) -> File | None:
    """The file, if it is small, regular, in the workspace, reached through no link, and no place for keys."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    if not (stat.S_ISREG(status.st_mode) and status.st_size <= _MOST_BYTES and NATIVE.contains(workspace, path)):
        return None
    if _NOT_TEXT.fullmatch(path) or not NATIVE.same(NATIVE.resolve(path), path):
        return None
    if any(map(SECRET_FILE.fullmatch, NATIVE.names_below(workspace, path))):
        return None
    return File(path, status.st_size, fingerprint(status))


def pick(request: str, cwd: str, workspace: str) -> Pick:
    """`cwd` and `workspace` are resolved."""
    request = _QUOTED_NAME.sub(r"\1", request.strip())
    if len(request) > _MOST_REQUEST or _NOT_PLAIN.search(request):
        return Pick()
    named, words = _named(request, cwd, workspace)
    prose = _PATH.sub(" ", words)
    if _NOT_A_QUESTION.search(prose) and not _ASKS_WHY.fullmatch(prose):
        return Pick()

    def present(names: Sequence[str]) -> list[File]:
        return [file for name in names if (file := look(os.path.join(cwd, name), workspace))]

    spelt = {path.lower().rstrip(".") for path in _PATH.findall(words)}
    named += present([name for name in (*_MANIFESTS, *_READMES[:1]) if name.lower() in spelt])
    manifests, readmes = present(_MANIFESTS), present(_READMES)[:1]
    files = [*named, *(readmes if _README_CUE.search(prose) else ())]
    # The word "scripts" points to the manifest only if no other file is in question.
    if (
        _MANIFEST_CUE.search(prose)
        and all(file in readmes for file in named)
        and not any("." in path for path in spelt)
    ):
        files += manifests
    files = list({file.fingerprint: file for file in files}.values())
    afresh = bool(_AFRESH.search(prose))
    if len(files) == 1 or (len(files) <= _MOST_FILES and sum(file.size for file in files) <= MOST_NOTICE):
        return Pick(files, afresh=afresh)
    pair = [*[file for file in manifests if file in files][:1], *[file for file in readmes if file in files]]
    if len(pair) == len(files) == 2 and _CONTRAST.search(prose) and not _PLURAL.search(prose):
        return Pick(pair, is_choice=True)
    return Pick()


def _named(request: str, cwd: str, workspace: str) -> tuple[list[File], str]:
    """The files that the request names, and its other words.

    A name may hold spaces and Chinese has none, so only the disk can tell where one starts. The longest wins.
    """
    files: list[File] = []
    words, done = "", 0
    for end in (found.end() for found in _NAME_END.finditer(request)):
        for start, path in _spellings(request, done, end, cwd):
            if file := look(path, workspace):
                files.append(file)
                words, done = f"{words}{request[done:start]} ", end
                break
    return files, words + request[done:]


def _spellings(request: str, first: int, end: int, cwd: str) -> Iterator[tuple[int, str]]:
    for found in _NAME_START.finditer(request, first, end):
        path = os.path.normpath(os.path.join(cwd, request[found.start() : end]))
        if not path.startswith("\\\\") or NATIVE.contains(cwd, path):  # Even looking would contact a file server.
            yield found.start(), path
