"""Many changes as one: checked together before any is made, and told in one question."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.core.support.paths import PathRules
from handrail.desktop.access.zones import upwards
from handrail.desktop.arguments import DeletePath, MovePath, MovePaths, TrashPaths
from handrail.desktop.files.changing import Change, FileChanger
from handrail.desktop.files.wildcards import Bulk, Expansion
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal, as_refusals

_MOST_PROBLEMS, _MOST_GROUPS, _MOST_NAMES, _MOST_IDS = 10, 30, 5, 20

_NOTHING_DONE = Text("Nothing was done.", "未执行任何操作。")
_MORE_PROBLEMS = Text("There are {count} more problems.", "另有 {count} 个问题。")
_OVERLAP = Text(
    'The plan uses "{path}" twice, or both it and something inside it. Name it once, or make two calls.',
    '计划两次用到 "{path}"，或同时用到它和其中的内容。请只写一次，或分两次调用。',
)
_NO_FOLDER = Text('"{path}" is not a folder, so nothing can be put in it.', '"{path}" 不是文件夹，无法放入内容。')
_HEADS = {
    "move_path": Text("Move {count} items. Reason: {reason}", "移动 {count} 项。理由：{reason}"),
    "copy_path": Text("Copy {count} items. Reason: {reason}", "复制 {count} 项。理由：{reason}"),
    "delete_trash": Text(
        "Move {count} items to the trash. Reason: {reason}", "将 {count} 项移入回收站。理由：{reason}"
    ),
}
_BETWEEN = Text("{count} from {source} to {destination}: {names}", "{count} 项，从 {source} 到 {destination}：{names}")
_WITHIN = Text("{count} in {source}: {names}", "{count} 项，位于 {source}：{names}")
_OTHERS = Text(
    "{count} more in {groups} other pairs of folders, all below {top}.",
    "另有 {count} 项，涉及其他 {groups} 组文件夹，均位于 {top} 之下。",
)
_REPLACED = Text("{count} existing items are replaced and go to the trash.", "{count} 个现有项目将被替换并移入回收站。")


def checked(changer: FileChanger, args: Bulk, expansion: Expansion, paths: PathRules) -> list[Change]:
    """One refusal names every problem, so that one more call can put them all right."""

    def check(item: MovePath) -> Change:
        if isinstance(args, TrashPaths):
            return changer.delete_path(DeletePath(path=item.source, reason=args.reason), always_trash=True)
        return changer.move_path(item) if isinstance(args, MovePaths) else changer.copy_path(item)

    changes, problems = [], []
    for item in expansion.items:
        try:
            with as_refusals():
                changes.append(check(item))
        except Refusal as refusal:
            problems.append(refusal)
    if problems := [*problems, *_conflicts(changes, paths)]:
        reasons = list(dict.fromkeys(problem.reason for problem in problems))
        more = [_MORE_PROBLEMS.format(count=len(reasons) - _MOST_PROBLEMS)] if reasons[_MOST_PROBLEMS:] else []
        raise Refusal(problems[0].code, Text.lines(*reasons[:_MOST_PROBLEMS], *more, _NOTHING_DONE), problems[0].rule)
    return changes


def question(changes: Sequence[Change], reason: str) -> Text:
    groups: defaultdict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        groups[os.path.dirname(change.source or ""), os.path.dirname(change.destination or "")].append(change)
    lines = [_HEADS[changes[0].action].format(count=len(changes), reason=quoted(reason))]
    for (source, destination), group in list(groups.items())[:_MOST_GROUPS]:
        names = ", ".join([*map(_name, group[:_MOST_NAMES]), *(["…"] if group[_MOST_NAMES:] else [])])
        sentence = _WITHIN if destination in ("", source) else _BETWEEN
        folders = {"source": quoted(source, 4096), "destination": quoted(destination, 4096)}
        lines.append(sentence.format(count=len(group), names=names, **folders))
    if others := list(groups)[_MOST_GROUPS:]:
        first, *rest = (list(upwards(folder)) for pair in others for folder in pair if folder)
        top = next((folder for folder in first if all(folder in above for above in rest)), os.sep)
        count = sum(len(groups[pair]) for pair in others)
        lines.append(_OTHERS.format(count=count, groups=len(others), top=quoted(top, 4096)))
    if replaced := sum(change.replaces for change in changes):
        lines.append(_REPLACED.format(count=replaced))
    return Text.lines(*lines)


def outcome(results: Sequence[Record], expansion: Expansion) -> Record:
    into = Counter(os.path.dirname(result["destination"]) for result in results if "destination" in result)
    trashed = [result["trashId"] for result in results if "trashId" in result]
    details = {
        "into": dict(into.most_common(_MOST_GROUPS)),
        "trashed": len(trashed),
        "trashIds": trashed if len(trashed) <= _MOST_IDS else None,
        "unmatched": expansion.unmatched[:_MOST_GROUPS],
    }
    budget = {key: results[-1][key] for key in ("actionsUsed", "actionsRemaining")}
    return {"completed": len(results), **{key: value for key, value in details.items() if value}, **budget}


def _conflicts(changes: Sequence[Change], paths: PathRules) -> Iterator[Refusal]:
    """Items must not depend on each other, so that the plan means the same wherever it is cut short."""
    changed, read = Counter[str](), set[str]()
    for change in changes:
        source, destination = (path and paths.key(path) for path in (change.source, change.destination))
        is_copy = change.action == "copy_path"
        if source and is_copy:
            read.add(source)
        changed.update({path for path in (destination, None if is_copy else source) if path})
    for path in (*changed, *read):
        is_reused = changed[path] + (path in read) > 1
        above = list(upwards(path))[1:]
        clashes = (folder for folder in above if folder in changed or (folder in read and path in changed))
        if clash := path if is_reused else next(clashes, None):
            yield Refusal("invalid-argument", _OVERLAP.format(path=clash))
    for parent in dict.fromkeys(os.path.dirname(change.destination) for change in changes if change.destination):
        if (nearest := next(filter(os.path.lexists, upwards(parent)), None)) and not os.path.isdir(nearest):
            yield Refusal("destination-exists", _NO_FOLDER.format(path=nearest))


def _name(change: Change) -> str:
    old, new = (os.path.basename(path or "") for path in (change.source, change.destination))
    return quoted(old) if new in ("", old) else f"{quoted(old)} → {quoted(new)}"
