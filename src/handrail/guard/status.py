"""The guard's state and its journal, in words."""

from collections.abc import Iterator

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.guard.records.snapshots import ROLLBACK
from handrail.guard.setup import Setup
from handrail.guard.storage.registry import load_registry, registry_file

_ON = Text("Guard: on. Data folder: {folder}", "守卫：已开启。数据文件夹：{folder}")
_OFF = Text("Guard: OFF, not protecting. Data folder: {folder}", "守卫：已关闭，未提供保护。数据文件夹：{folder}")
_JOURNAL_OFF = Text("Journal: off", "日志：已关闭")
_INTACT = Text(
    "Journal: {records} record(s), chain intact, {unparsable} unparsable line(s)",
    "日志：{records} 条记录，哈希链完好，{unparsable} 行无法解析",
)
_BROKEN = Text(
    "Journal: {records} record(s), chain BROKEN at line {line}, {unparsable} unparsable line(s)",
    "日志：{records} 条记录，哈希链在第 {line} 行断裂，{unparsable} 行无法解析",
)
_UNWRITABLE = Text(
    "Journal: CANNOT BE WRITTEN ({fault}). Calls that need a record or a backup are denied.",
    "日志：无法写入（{fault}）。需要记录或备份的调用将被拒绝。",
)
_SNAPSHOTS = Text("Storage snapshots: {count}, latest {latest}", "存储快照：{count} 个，最新 {latest}")
_TRIPPED = Text("Circuit breaker tripped for: {paths}", "以下路径已触发熔断：{paths}")
_NO_COUNTS = Text(
    "Circuit breaker: {file} cannot be read, so the writes that it watches ask. Delete that file.",
    "熔断器：无法读取 {file}，因此它所监视的写入都会询问。请删除该文件。",
)
_SETTINGS = Text("Settings: {settings}", "设置：{settings}")
_EMPTY = Text("The journal has no records.", "日志中没有记录。")
_NO_SNAPSHOT = Text(
    "No snapshot {name} holds a sound copy of the registry. The newest that do are: {names}",
    "没有名为 {name} 且保存了完好登记表的快照。最新的可用快照有：{names}",
)
_NO_COPY = Text("No snapshot holds a sound copy of the registry.", "没有快照保存了完好的登记表副本。")


def describe(setup: Setup, workspace: str, problem: Text | None) -> Text:
    return Text.lines(*filter(None, [problem]), *_lines(setup, workspace))


def _lines(setup: Setup, workspace: str) -> Iterator[Text]:
    yield (_ON if setup.settings.enabled else _OFF).format(folder=setup.folder)
    yield _journal(setup) if setup.settings.journal_enabled else _JOURNAL_OFF
    snapshots = setup.snapshots.finished()
    yield _SNAPSHOTS.format(count=len(snapshots), latest=snapshots[0].name if snapshots else "-")
    yield setup.checkpoints.status(workspace)
    try:
        if tripped := setup.breaker.tripped():
            yield _TRIPPED.format(paths=", ".join(sorted(tripped)))
    except (OSError, ValueError):
        yield _NO_COUNTS.format(file=setup.breaker.file)
    shown = setup.settings.model_dump(mode="json", by_alias=True, exclude={"enabled", "dir", "checkpoints", "requests"})
    shown |= {"rules": len(setup.settings.rules), "exceptions": len(setup.settings.exceptions)}
    yield _SETTINGS.format(settings=", ".join(f"{key}={value}" for key, value in shown.items()))


def _journal(setup: Setup) -> Text:
    try:
        health = setup.journal.verify()
    except OSError as error:
        return _UNWRITABLE.format(fault=error)
    if setup.journal.fault:
        return _UNWRITABLE.format(fault=setup.journal.fault)
    message = _BROKEN if health.first_broken else _INTACT
    return message.format(records=health.records, line=health.first_broken, unparsable=health.unparsable)


def recent(setup: Setup, limit: int) -> Text:
    fields = ("seq", "time", "phase", "tool", "ruleId", "decision", "outcome", "targets", "backup")
    rows = (" ".join(str(record[key]) for key in fields if record.get(key)) for record in setup.journal.recent(limit))
    return Text.plain(text) if (text := "\n".join(rows)) else _EMPTY


def rollback_steps(setup: Setup, home: str, name: str) -> Text:
    # The newest snapshots are often taken after the damage.
    snapshots = [
        snapshot for snapshot in setup.snapshots.finished() if load_registry(snapshot / "workspace.json").state == "ok"
    ]
    chosen = [folder for folder in snapshots if name in ("", folder.name)]
    if name and not chosen:
        raise UserError(
            _NO_SNAPSHOT.format(name=name, names=", ".join(snapshot.name for snapshot in snapshots[:10]) or "-")
        )
    steps = ROLLBACK.format(home=home, registry=registry_file(home), snapshot=chosen[0] if chosen else "<snapshot>")
    return steps if chosen else Text.lines(steps, _NO_COPY)
