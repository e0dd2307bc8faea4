"""What an inspection can find, and what it means."""

from typing import Literal

from handrail.core.language import Text
from handrail.guard.storage.report import Finding

_FINDINGS: dict[str, tuple[Literal["info", "warn", "error"], Text]] = {
    "path-as-identity-mismatch": (
        "warn",
        Text(
            "The registered workspace {path} is no longer there. DSH identifies a workspace by its absolute path, so "
            "its sessions are out of view, not lost. Move the folder back to see them again. "
            "Registering its new place makes a new workspace: conversations and checkpoints do not follow.",
            "已登记的工作区 {path} 已不在原处。DSH 以绝对路径识别工作区，所以它的会话只是看不到，并未丢失。"
            "把文件夹移回原处即可重新看到。登记新位置只会得到一个新的工作区，对话和检查点不会跟随。",
        ),
    ),
    "reparse-point-in-workspace": (
        "error",
        Text(
            "The workspace {path} is reached through a link or junction, so its registered and real paths differ. "
            "Remove the link and move the real folder back.",
            "工作区 {path} 经由符号链接或联接点访问，登记路径与真实路径不一致。请移除链接，并把真实文件夹移回原处。",
        ),
    ),
    "registry-unreadable": (
        "warn",
        Text(
            "The workspace registry is {state}, so what is registered is unknown. Only the web app writes one.",
            "工作区登记表{state}，因此登记情况未知。只有网页应用会写入登记表。",
        ),
    ),
    "session-header-unreadable": (
        "warn",
        Text(
            "{count} session folder(s) or space(s) could not be read. What they hold is unknown, not absent.",
            "有 {count} 个会话文件夹或空间无法读取。其内容是未知，而不是不存在。",
        ),
    ),
    "session-header-incomplete": (
        "warn",
        Text(
            "{count} session folder(s) have no complete header. What they hold is unknown, not absent.",
            "有 {count} 个会话文件夹没有完整的头部。其内容是未知，而不是不存在。",
        ),
    ),
    "sessions-in-database": (
        "warn",
        Text(
            "A newer DSH keeps this home's sessions in a database, in sessions/.segments, which Handrail does not "
            "read. How many there are is unknown. A missing or unchanged session folder does not mean a loss.",
            "较新版本的 DSH 把此主目录的会话保存在 sessions/.segments 的数据库中，Handrail 不读取该数据库，"
            "因此会话数量未知。会话文件夹缺失或没有更新，并不表示数据丢失。",
        ),
    ),
    "unregistered-subagent-records": (
        "info",
        Text(
            "{count} unregistered folder(s) are subagent records. DSH hides these on purpose; they are not lost "
            "conversations.",
            "有 {count} 个未登记的文件夹是子代理记录。DSH 有意隐藏它们，它们不是丢失的对话。",
        ),
    ),
    "unregistered-conversation-records": (
        "warn",
        Text(
            "{count} conversation(s) are on disk but listed by no workspace. Headless runs leave such records.",
            "有 {count} 个对话在磁盘上，但没有任何工作区列出它们。无界面运行会留下这类记录。",
        ),
    ),
    "registered-session-missing-on-disk": (
        "warn",
        Text(
            "{path} lists {count} session(s) for which no folder was found.",
            "{path} 列出的会话中，有 {count} 个找不到对应的文件夹。",
        ),
    ),
    "orphan-session-space": (
        "info",
        Text(
            "No registered path encodes to the space {space}: {split}.",
            "没有任何已登记的路径对应空间 {space}：{split}。",
        ),
    ),
}


def finding(code: str, *, grave: bool = False, **values: object) -> Finding:
    severity, template = _FINDINGS[code]
    text = template.format(**values)
    return Finding(code=code, severity="error" if grave else severity, detail=text.en, text=text)
