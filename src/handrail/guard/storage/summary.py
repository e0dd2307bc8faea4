"""An inspection in words."""

from collections.abc import Iterator, Sequence

from handrail.core.language import Text
from handrail.guard.storage.report import Report, Split

_MOST_ROWS = 40

_ANSWERS = {True: Text("yes", "是"), False: Text("no", "否"), None: Text("unknown", "未知")}
_HOME = Text(
    "DSH home: {home} (version: {version}; running: {running})",
    "DSH 目录：{home}（版本：{version}；运行中：{running}）",
)
_CRITERIA = Text(
    "  process: {process}; port listening: {port}; files held open: {heldOpen}; recently written: {recentlyWritten}",
    "  进程：{process}；端口监听：{port}；文件被占用：{heldOpen}；最近有写入：{recentlyWritten}",
)
_STORAGE = Text("Registry readable: {readable}. Profiles: {profiles}", "登记表可读：{readable}。配置档：{profiles}")
_SPLIT = Text(
    "{total} (conversations {conversations}, subagent records {subagents}, unknown {unknown})",
    "{total}（对话 {conversations}，子代理记录 {subagents}，未知 {unknown}）",
)
_WORKSPACE = Text(
    "  {title}: {path} [{kind}]\n    registered {registered}, archived {archived}; on disk {disk}\n"
    "    unregistered {unregistered}",
    "  {title}：{path} [{kind}]\n    已登记 {registered}，已归档 {archived}；磁盘上 {disk}\n    未登记 {unregistered}",
)
_SESSIONS = Text(
    "Session folders: {split}\n  unregistered {unregistered}", "会话文件夹：{split}\n  未登记 {unregistered}"
)
_NOT_READ = Text(
    "  {count} header(s) were not read and count as unknown; raise the session limit to read them.",
    "  有 {count} 个头部未读取，计为未知；提高会话上限即可读取。",
)
_SPACE = Text(
    "  {space}: {sessions} session(s), {bytes} bytes, last written {latest}",
    "  {space}：{sessions} 个会话，{bytes} 字节，最后写入 {latest}",
)
_MORE = Text("  ... and {count} more", "  ……另有 {count} 项")
_NOTHING = Text(
    "No DSH storage could be read here, so nothing is concluded.", "这里没有可读取的 DSH 存储，因此无法得出结论。"
)


def describe_split(split: Split | None) -> Text:
    return _SPLIT.format(**split.model_dump(include=set(Split.model_fields))) if split else _ANSWERS[None]


def summarise(report: Report) -> Text:
    return Text.lines(*_lines(report))


def _lines(report: Report) -> Iterator[Text]:
    host = report.dsh
    yield _HOME.format(home=host.home, version=host.version or _ANSWERS[None], running=_ANSWERS[host.app_running])
    if host.liveness:
        yield _CRITERIA.format(**{name: _ANSWERS[answer] for name, answer in host.liveness.items()})
    if host.profiles is not None:
        yield _STORAGE.format(readable=_ANSWERS[host.registry_readable], profiles=", ".join(host.profiles) or "-")
    workspaces = [
        _WORKSPACE.format(
            **row.model_dump(include={"title", "path", "kind", "registered", "archived"}),
            disk=describe_split(row.sessions),
            unregistered=describe_split(row.unregistered),
        )
        for row in report.workspaces or ()
    ]
    yield from _section(Text("Workspaces:", "工作区："), workspaces)
    if sessions := report.sessions:
        yield _SESSIONS.format(split=describe_split(sessions), unregistered=describe_split(sessions.unregistered))
        if sessions.truncated:
            yield _NOT_READ.format(count=sessions.truncated)
    spaces = [_SPACE.format(**row.model_dump(), latest=row.latest_mtime or "-") for row in report.layout or ()]
    yield from _section(Text("Layout:", "布局："), spaces)
    line = Text.plain("  [{severity}] {code}: {text}")
    findings = [
        line.format(severity=finding.severity, code=finding.code, text=finding.text) for finding in report.findings
    ]
    yield from _section(Text("Findings:", "发现："), findings or [Text("  none", "  无")])
    if not report.concluded:
        yield _NOTHING


def _section(title: Text, rows: Sequence[Text]) -> Iterator[Text]:
    if rows:
        yield title
        yield from rows[:_MOST_ROWS]
    if len(rows) > _MOST_ROWS:
        yield _MORE.format(count=len(rows) - _MOST_ROWS)
