"""What happened while the person was away, for the card at the end of a turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from handrail.core.events import CallSettled
from handrail.core.language import Text
from handrail.core.requests.model import Request
from handrail.core.support.masking import mask

_MOST_FILES = 10
_MOST_ITEMS = 5
_ITEM_LENGTH = 160

_FILES = Text("Files changed ({count}):", "改动的文件（{count}）：")
_STOPPED = Text("Stopped ({count}):", "已拦截（{count}）：")
_WAITING = Text("Still waiting for you ({count}):", "仍在等待你的答复（{count}）：")
_TESTS = Text("Test runs ({count}):", "测试运行（{count}）：")
_JOBS = Text("Background jobs still running: {count}", "仍在运行的后台任务：{count}")
_MORE = Text("· and {count} more", "· 另有 {count} 项")


@dataclass
class Recap:
    """Of one conversation, with its subagents."""

    stopped: list[Text] = field(default_factory=list)
    """The first few."""
    stops: int = 0
    tests: list[Text] = field(default_factory=list)
    jobs: int = 0

    def add_stop(self, event: CallSettled) -> None:
        self.stops += 1
        if len(self.stopped) < _MOST_ITEMS:
            rule, reason = event.verdict.rule, event.verdict.reason
            self.stopped.append(Text(f"[{rule}] {_brief(reason.en)}", f"[{rule}] {_brief(reason.zh)}"))

    def told(self, files: Sequence[str], waiting: Sequence[Request]) -> Text:
        """Empty if there is nothing to tell."""
        calls = [f"{request.code}: {_brief(request.shown.preview) or request.shown.tool}" for request in waiting]
        return Text.lines(
            *_section(_WAITING, calls[:_MOST_ITEMS], len(calls)),
            *_section(_STOPPED, self.stopped, self.stops),
            *_section(_TESTS, self.tests[-_MOST_ITEMS:], len(self.tests)),
            *_section(_FILES, [*map(_brief, files[:_MOST_FILES])], len(files)),
            *([_JOBS.format(count=self.jobs)] if self.jobs else []),
        )


def is_stop(event: CallSettled) -> bool:
    """A call that still waits for the person has not been stopped."""
    return event.outcome in ("denied", "rejected") and not (event.request and event.verdict.decision == "ask")


def _section(heading: Text, items: Sequence[Text | str], count: int) -> Iterator[Text]:
    if count:
        yield heading.format(count=count)
    yield from (Text.lines("·", item, separator=" ") for item in items)
    if count > len(items):
        yield _MORE.format(count=count - len(items))


def _brief(text: str) -> str:
    """Cut only after masking, which half a secret would escape."""
    line = " ".join(mask(text[:4000]).split())
    return line if len(line) <= _ITEM_LENGTH else f"{line[:_ITEM_LENGTH]}…"
