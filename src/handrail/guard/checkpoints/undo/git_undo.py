"""Putting a repository's HEAD, refs, stash, index and unfinished merge back, all together or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from handrail.core.language import Text
from handrail.guard.checkpoints.coverage import DRAFT
from handrail.guard.checkpoints.model import Change
from handrail.guard.checkpoints.repositories import (
    CONFIG,
    HEAD,
    INDEX,
    KEPT_REFS,
    OPERATION_FOLDERS,
    STASH,
    SYMBOLIC,
    GitState,
    Repository,
)
from handrail.guard.checkpoints.store.archive import Archive
from handrail.guard.checkpoints.undo.plan import GitUndo, Why, shown
from handrail.guard.git import Git, GitUnavailable

_REASON = "handrail: undo"
_HARMLESS = (CONFIG, "ORIG_HEAD", "AUTO_MERGE")
"""Editors and git itself rewrite these in passing, so they never hold the rest back."""

_SINCE = Text("{item} has changed since", "{item} 此后又有改动")
_BUSY = Text("git is at work there (index.lock)", "git 正在其中运行（index.lock）")
_PRUNED = Text("git has deleted objects that it needs", "git 已删除所需的对象")
_ELSEWHERE = Text("{item} is checked out in another work tree", "{item} 已在另一个工作树中检出")
_LINE = Text("  git      {top}: {what}", "  git   {top}：{what}")
_POINT = Text("{item} back to {value}", "{item} 恢复为 {value}")
_DROP = Text("remove {item}", "删除 {item}")
_PARTS = {
    INDEX: Text("restore what was staged", "恢复暂存区"),
    STASH: Text("restore the stash", "恢复储藏（stash）"),
    CONFIG: Text("restore its settings", "恢复其设置"),
}
_OPERATION = Text(
    "put any unfinished merge, rebase or cherry-pick back as it was", "把未完成的合并、变基或拣选恢复为原来的状态"
)
_KEPT = Text("The commits that this steps back from stay reachable under {refs}", "被退回的提交仍可通过 {refs} 访问")
_PUSHED = Text(
    "Commits of this turn were pushed or pulled, and stay on {remotes}.",
    "本回合的提交已被推送或拉取，仍会留在 {remotes} 上。",
)


class Blocked(Exception):
    def __init__(self, why: Text, *, holds_files: bool = False) -> None:
        self.why = why
        self.holds_files = holds_files
        """Whether the files make sense only with this state, as after a checkout, a stash or a conflict."""


def apply_git(undo: GitUndo) -> None:
    """Each part is one step, and a second run finishes what a killed one began. Raises `Blocked`."""
    git, now, then = undo.repository.git, undo.present.items, undo.target.items
    try:
        if undo.repository.read().items != now:
            raise Blocked(Why.CHANGED_SINCE.value)
        changed = _differing(now, then)
        updates = [f"update {KEPT_REFS}{commit} {commit}" for commit in undo.stranded]
        for ref in filter(_is_ref, changed):
            old = now.get(ref, "")
            updates.append(f"update {ref} {then[ref]} {old}".strip() if ref in then else f"delete {ref} {old}")
        # A branch `a` has to go before a branch `a/b` can come.
        for batch in (updates[: len(undo.stranded)], *_deletes_first(updates[len(undo.stranded) :])):
            if batch:
                git.run("update-ref", "-m", _REASON, "--stdin", stdin="\n".join(["start", *batch, "commit\n"]))
        if HEAD in changed and then[HEAD].startswith(SYMBOLIC):
            git.run("symbolic-ref", "-m", _REASON, HEAD, then[HEAD].removeprefix(SYMBOLIC))
        elif HEAD in changed:
            git.run("update-ref", "-m", _REASON, "--no-deref", HEAD, then[HEAD])
        if STASH in changed:
            _restore_stash(git, now.get(STASH, "").splitlines(), then.get(STASH, "").splitlines())
        if INDEX in changed:
            _write(undo.repository, INDEX, undo.target.index or None)
        for name in filter(_is_file, changed):
            _write(undo.repository, name, then[name].encode("latin-1") if name in then else None)
        for name in OPERATION_FOLDERS:
            if not any(item.startswith(f"{name}/") for item in then):
                shutil.rmtree(undo.repository.folder / name, ignore_errors=True)
    except (GitUnavailable, OSError) as error:
        raise Blocked(Text.plain(str(error))) from error


def _restore_stash(git: Git, now: list[str], then: list[str]) -> None:
    """Both are oldest first."""
    shared = len([*takewhile(bool, map(str.__eq__, now, then))])
    if not shared:
        git.run("update-ref", "-d", STASH)
    for _ in now[shared:] if shared else ():
        git.run("reflog", "delete", "--updateref", "--rewrite", f"{STASH}@{{0}}")
    for commit, _, message in (entry.partition(" ") for entry in then[shared:]):
        git.run("update-ref", "--create-reflog", "-m", message or _REASON, STASH, commit)


def _write(repository: Repository, name: str, content: bytes | None) -> None:
    file, draft = repository.folder / name, repository.folder / DRAFT
    if content is None:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.write_bytes(content)
    with suppress(FileNotFoundError):
        shutil.copymode(file, draft)
    if name == INDEX:
        # Git trusts the status in an index for files that are older than the index itself.
        os.utime(draft, (1, 1))
    os.replace(draft, file)


def plan_git(
    archive: Archive, name: str, repository: Repository, changes: Sequence[Change], *, is_resuming: bool
) -> GitUndo | None:
    """None if nothing is to be done. Raises `Blocked`."""
    net, index, last, torn = _net(archive, changes)
    holds_files = any(item in (HEAD, STASH) or _is_operation(item) for item in net)
    try:
        present = repository.read()
        now = present.items
        if all(now.get(item) == before for item, (before, _) in net.items() if item not in _HARMLESS):
            net = {item: values for item, values in net.items() if item in _HARMLESS}
        for item in sorted(_guarded(net, last, now)):
            expected = net.get(item) or (last.get(item),)
            if item in torn or not (now.get(item) in expected or (is_resuming and item == STASH)):
                raise Blocked(_SINCE.format(item=item.removeprefix("refs/")), holds_files=holds_files)
        restored = {
            item: before for item, (before, after) in net.items() if item not in _HARMLESS or now.get(item) == after
        }
        then = {item: value for item, value in (now | restored).items() if value is not None}
        if then == now:
            return None
        target = GitState(then, index if INDEX in _differing(now, then) else present.index)
        if why := _obstacle(repository, present, target):
            raise Blocked(why, holds_files=holds_files)
        top = shown(archive.tree.path_of(repository.top))
        lines = [_LINE.format(top=top, what=what) for what in dict.fromkeys(_describe(now, then))]
        stranded, notes = _stepped_back(repository, now, then)
        return GitUndo(name, repository, present, target, lines, notes, stranded)
    except (GitUnavailable, OSError) as error:
        raise Blocked(Text.plain(str(error)), holds_files=holds_files) from error


_Net = dict[str, tuple[str | None, str | None]]


def _net(archive: Archive, changes: Sequence[Change]) -> tuple[_Net, bytes, dict[str, str], set[str]]:
    """Each item before and after; the index from before; the last state; and what others changed in between."""
    net: _Net = {}
    index, last, torn = b"", {}, set()
    for change in changes:
        before, after = GitState.load(archive, change.before), GitState.load(archive, change.after)
        if before is None or after is None:
            raise Blocked(Why.LOST.value, holds_files=True)
        last = after.items
        for item in _differing(before.items, last):
            if item == INDEX and item not in net:
                index = before.index
            first, latest = net.get(item) or (before.items.get(item),) * 2
            if latest != before.items.get(item):
                torn.add(item)
            net[item] = first, last.get(item)
    return {item: values for item, values in net.items() if values[0] != values[1]}, index, last, torn


def _guarded(net: _Net, last: dict[str, str], now: dict[str, str]) -> set[str]:
    """The items that must be as the turn left them. What is checked out is one whole."""
    items = set(net).difference(_HARMLESS)
    branches = {(head or "").removeprefix(SYMBOLIC) for head in (*net.get(HEAD, ()), last[HEAD], now[HEAD])}
    checkout = {HEAD, INDEX, *filter(_is_ref, branches), *filter(_is_operation, (*net, *last, *now))}
    return items | checkout if items & checkout else items


def _obstacle(repository: Repository, present: GitState, target: GitState) -> Text | None:
    git, changed = repository.git, _differing(present.items, target.items)
    if (repository.folder / "index.lock").exists():
        return _BUSY
    wanted = {*changed, *([target.items[HEAD].removeprefix(SYMBOLIC)] if HEAD in changed else [])}
    for row in git.lines("for-each-ref", "--format=%(refname) %(HEAD)%(worktreepath)", "refs/heads"):
        ref, _, place = row.partition(" ")
        if ref in wanted and place.strip() and not place.startswith("*"):
            return _ELSEWHERE.format(item=ref.removeprefix("refs/heads/"))
    try:
        tips = "".join(f"{commit}\n" for commit in _commits(target.items, changed))
        git.run("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all", stdin=tips)
        if INDEX in changed and target.index and _lacks_staged_objects(repository, target.index):
            return _PRUNED
    except GitUnavailable:
        return _PRUNED
    return None


def _lacks_staged_objects(repository: Repository, index: bytes) -> bool:
    def staged(**env: str) -> set[str]:
        rows = map(str.split, repository.git.run("ls-files", "-s", env=env).decode(errors="replace").splitlines())
        return {row[1] for row in rows if row[0] != "160000"}

    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, INDEX)).write_bytes(index)
        question = "".join(f"{name}\n" for name in staged(GIT_INDEX_FILE=str(file)) - staged())
    return any(row.endswith(" missing") for row in repository.git.lines("cat-file", "--batch-check", stdin=question))


def _stepped_back(repository: Repository, now: dict[str, str], then: dict[str, str]) -> tuple[list[str], list[Text]]:
    git, leaving = repository.git, sorted(_commits(now, _differing(now, then)))
    staying = "".join(f"^{commit}\n" for commit in _commits(then, [*then]))
    commits = git.lines("rev-list", "--stdin", stdin="".join(f"{commit}\n" for commit in leaving) + staying)
    if not commits:
        return [], []
    # A tag's own object is no commit, and is not listed.
    stranded = [name for name in leaving if name in commits or git.lines("cat-file", "-t", name) == ["tag"]]
    remotes = git.lines("for-each-ref", "--format=%(refname:short)", f"--contains={commits[-1]}", "refs/remotes")
    pushed = [_PUSHED.format(remotes=", ".join(remotes[:5]))] if remotes else []
    return stranded, [_KEPT.format(refs=KEPT_REFS), *pushed]


def _commits(items: dict[str, str], names: Sequence[str]) -> set[str]:
    values = (items.get(name, "") for name in names if name.startswith("refs/") or name == HEAD)
    return {line.split()[0] for value in values for line in value.splitlines() if not line.startswith(SYMBOLIC)}


def _describe(now: dict[str, str], then: dict[str, str]) -> Iterator[Text]:
    for item in _differing(now, then):
        name = item.removeprefix("refs/").removeprefix("heads/")
        if item in _PARTS:
            yield _PARTS[item]
        elif _is_operation(item):
            yield _OPERATION
        elif item not in then:
            yield _DROP.format(item=name)
        else:
            is_branch = then[item].startswith(SYMBOLIC)
            yield _POINT.format(
                item=name, value=then[item].removeprefix(f"{SYMBOLIC}refs/heads/") if is_branch else then[item][:10]
            )


def _deletes_first(updates: list[str]) -> list[list[str]]:
    return [[update for update in updates if update.startswith(verb)] for verb in ("delete", "update")]


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted(item for item in one.keys() | other.keys() if one.get(item) != other.get(item))


def _is_ref(item: str) -> bool:
    return item.startswith("refs/") and item != STASH


def _is_file(item: str) -> bool:
    return not (item.startswith("refs/") or item in (HEAD, INDEX))


def _is_operation(item: str) -> bool:
    return _is_file(item) and item not in _HARMLESS
