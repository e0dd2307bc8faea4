"""How the desktop says no: with a code, and in both languages at once."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.core.verdicts import Verdict
from handrail.desktop.screen import ScreenError

_SYSTEM = Text("The system refused: {error}", "系统拒绝了此操作：{error}")
_SENT = Text("{text} {count} characters had been sent.", "{text}已发送 {count} 个字符。")


class Refusal(UserError):
    def __init__(self, code: str, reason: Text, rule: Record | None = None, summary: Text | None = None) -> None:
        super().__init__(Text.plain(f"{reason.en}\n{reason.zh} [{code}]"))
        self.code = code
        self.reason = reason
        self.rule = rule
        """The path rule that refused, as the audit records it."""
        self.summary = summary or _first_sentence(reason)

    @property
    def verdict(self) -> Verdict:
        return Verdict("deny", self.code, Text.plain(f"{self.reason.en}\n{self.reason.zh}"), summary=self.summary)


def by_policy(code: str, reason: Text, rule: Record | None = None, summary: Text | None = None) -> Refusal:
    return Refusal(code, Text(f"文件操作被策略拒绝：{reason.en}", reason.zh), rule, summary or _first_sentence(reason))


def _first_sentence(reason: Text) -> Text:
    """What follows it tells the model how to go on."""
    return Text(re.split(r"(?<=\.) (?=[A-Z])", reason.en)[0], re.split("(?<=。)", reason.zh)[0])


@contextmanager
def as_refusals() -> Iterator[None]:
    """Turns the errors of the screen and of the disk into refusals."""
    try:
        yield
    except ScreenError as error:
        reason = _SENT.format(text=error.text, count=error.sent) if error.sent else error.text
        raise Refusal(error.code, reason) from None
    except OSError as error:
        code = "not-found" if isinstance(error, FileNotFoundError | NotADirectoryError) else "io-error"
        raise Refusal(code, _SYSTEM.format(error=error)) from None
