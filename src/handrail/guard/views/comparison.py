"""One file of an undo as the page shows it: its changed lines, or why there are none to show."""

from dataclasses import dataclass, field

from handrail.core.language import Text
from handrail.core.support.decoding import decode
from handrail.core.support.masking import MASK, SECRET_FILE, mask, secret_spans
from handrail.guard.checkpoints.model import ABSENT, Change
from handrail.guard.checkpoints.undo.differences import LARGEST, Contents
from handrail.guard.views import diff

_LONGEST_LINE = 2000

_MODE = Text("Permissions: {old:o} → {new:o}", "权限：{old:o} → {new:o}")
_UNREADABLE = Text("Its content cannot be read.", "无法读取其内容。")
_LARGE = Text("It is larger than 1 MiB, so its lines are not compared.", "文件大于 1 MiB，未逐行比较。")
_BINARY = Text("It is not text: {old} → {new} bytes.", "不是文本文件：{old} → {new} 字节。")
_ENDINGS = Text("Only its line endings or its encoding differ.", "只有换行符或编码不同。")
_EMPTY = Text("It is empty.", "文件为空。")


@dataclass
class Comparison:
    notes: list[Text] = field(default_factory=list)
    rows: list[diff.Row] = field(default_factory=list)
    added: int = 0
    removed: int = 0


def compare(step: Change, contents: Contents, most: int) -> Comparison:
    (now, then), notes = contents, []
    if ABSENT not in step[1:] and step.before.mode != step.after.mode:
        notes.append(_MODE.format(old=step.before.mode & 0o7777, new=step.after.mode & 0o7777))
    if now is None or then is None:
        return Comparison([*notes, _UNREADABLE])
    if max(len(now), len(then)) > LARGEST:
        return Comparison([*notes, _LARGE])
    if now == then:
        return Comparison(notes if now or notes or not (step.before.is_file or step.after.is_file) else [_EMPTY])
    if not ((left := decode(now)) and (right := decode(then))):
        return Comparison([*notes, _BINARY.format(old=len(now), new=len(then))])
    old, new = left[0].splitlines(), right[0].splitlines()
    if not (blocks := list(diff.blocks(old, new))):
        return Comparison([*notes, _ENDINGS])
    holds_secrets = any(map(SECRET_FILE.fullmatch, step.path.split("/")))
    key_lines = _key_lines(left[0]) | _key_lines(right[0])
    rows = [
        row._replace(text=MASK, mark=(0, 0)) if row.text.strip() in key_lines else _masked(row, holds_secrets)
        for row in diff.rows(old, new, blocks, most)
    ]
    return Comparison(notes, rows, sum(len(block.new) for block in blocks), sum(len(block.old) for block in blocks))


def _key_lines(text: str) -> set[str]:
    """A line of a private key cannot be told from other text without the lines above it."""
    spans = secret_spans(text) if "PRIVATE KEY" in text else ()
    return {line for start, end in spans for line in text[start:end].split()}


def _masked(row: diff.Row, holds_secrets: bool) -> diff.Row:
    """In source code, what follows `token:` is far more often a type or a name than a secret."""

    def label(secret: str) -> str:
        return MASK if holds_secrets or (len(secret) >= 8 and any(map(str.isdigit, secret))) else secret

    text = mask(row.text[: 2 * _LONGEST_LINE], label)
    text = text if len(text) <= _LONGEST_LINE and len(row.text) <= 2 * _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
    return row if text == row.text else row._replace(text=text, mark=(0, 0))
