"""From a notice to its message, by the built-in templates or the person's own."""

import json
import re
import time
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from handrail.core.events import ApprovalOpened, Question, QuestionsOpened
from handrail.core.language import Language, Text
from handrail.core.requests.model import Request
from handrail.core.requests.preview import LONGEST, preview
from handrail.core.support.addresses import is_loopback
from handrail.notify.notices import Message, Notice, asked, offered
from handrail.notify.plaintext import CUT, clean, cut, visible
from handrail.notify.settings import NotifySettings

_BUILT_IN = tomllib.loads(Path(__file__).with_name("templates.toml").read_text(encoding="utf-8"))
_NAME = re.compile(r"\{(\w+)\}")
_LABELLED = re.compile(r"[^{}]*\{(workspace\w*|session|options|detail|reason|code|until)\}\s*")
_COMMAND = "\0"
"""Stands for the command while the text around it is tidied. No value holds it."""

_BODY_BYTES = 14_000
"""As it is sent, which leaves room for the rest of a card within a webhook's 20 KB."""
_TITLE_BYTES = 200
_VALUE_BYTES = {"answer": 600, "reason": 3000, "errorMessage": 1500, "summary": 6000, "report": LONGEST}
_OTHER_BYTES = 1000

_QUESTION = Text("Question", "问题")
_ON_COMPUTER = Text("On the computer: {address}", "在电脑上打开：{address}")


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value survive."""
    kept = (line for line in template.splitlines() if not (it := _LABELLED.fullmatch(line)) or values.get(it[1]))
    text = _NAME.sub(lambda name: values.get(name[1], ""), "\n".join(kept))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


@dataclass(frozen=True)
class Renderer:
    settings: NotifySettings
    web_address: str = ""

    def message(self, notice: Notice, now: float, template: str = "") -> Message:
        about, request = notice.about, notice.request
        language = about.language if self.settings.language == "auto" else self.settings.language
        address = self.settings.web_url or self.web_address
        values = _values(notice, language) | {"webUrl": address, "time": _time_of_day(now)}
        category = self.settings.categories.by_name.get(notice.category)
        name, template = notice.category, template or (category.template if category else "")
        command, details, is_whole = "", [], True
        if isinstance(request, Request | ApprovalOpened):
            name, template = "permission", self.settings.categories.permission.template
            command, is_whole, named = _permission(request, language)
            values |= {key: _value(key, it) for key, it in named.items()} | {"command": _COMMAND}
            is_whole &= values["reason"] == clean(named["reason"])
        elif isinstance(request, QuestionsOpened):
            items = [_question(question, number, language) for number, question in enumerate(asked(request), 1)]
            own = self.settings.categories.question
            item = own.item_template or _built_in("item", "body", language)
            values |= {**(items[0] if items else {}), "questions": "\n\n".join(fill(item, values | it) for it in items)}
            name, template = ("question", own.template) if len(items) == 1 else ("questions", own.template_multiple)
            details = [fill("{detail}", it) for it in items]
            is_whole = all(len(question.text) + len(question.detail) <= LONGEST for question in request.questions)
        kind = "reminder" if notice.category == "stall" and name != "stall" else name
        kind = "unfinished" if kind == "complete" and notice.values.get("waits") else kind
        headline = _built_in(kind, "headline", language)
        if kind == "reminder" or not template:
            template = f"{headline}\n{template or _layout(name, notice, address, language)}"
        if command and "{command}" not in template:
            template += "\n\n{command}"
        if notice.says_goodbye:
            template += f"\n{_built_in('goodbye', 'headline', language)}"
        title, _, body = (text := fill(template, values)).partition("\n")
        if _COMMAND in title or len(title.encode()) > _TITLE_BYTES:
            title, body = headline, f"{title}\n{body}"
        body = body.strip().replace(_COMMAND, visible(command))
        fitted = _fitted(body)
        return Message(
            title or headline,
            fitted,
            headline,
            "green" if notice.values.get("passed") else _BUILT_IN[kind]["colour"],
            language,
            link=address if about.session.id and address and not is_loopback(address) else "",
            workspace=about.session.workspace,
            workspace_title=about.workspace_name,
            is_whole=is_whole and fitted == body and all(detail in text for detail in details),
            session=asdict(about.session) if notice.recap or notice.plan else {},
            session_title=about.title,
            checkpoint=notice.checkpoint,
            plan=notice.plan,
        )


def _values(notice: Notice, language: Language) -> dict[str, str]:
    about, session = notice.about, notice.about.session
    values: dict[str, object] = {
        "sessionId": session.id,
        "sessionTitle": about.title or session.id,
        "session": f"{about.title} ({session.id})" if about.title else session.id,
        "workspace": about.workspace_name,
        "workspaceTitle": about.workspace_title,
        "workspacePath": session.workspace,
        "cwd": session.workspace,
        **notice.values,
    }
    return {name: _value(name, it.of(language) if isinstance(it, Text) else it) for name, it in values.items()}


def _permission(request: Request | ApprovalOpened, language: Language) -> tuple[str, bool, dict[str, str]]:
    """The call's preview, whether that is whole, and the other values."""
    if isinstance(request, ApprovalOpened):
        return *preview(request.call), {"tool": request.call.tool, "reason": request.reason}
    shown, until = request.shown, time.strftime("%m-%d %H:%M", time.localtime(request.expires))
    values = {"tool": shown.tool, "reason": shown.question.of(language), "code": request.code, "until": until}
    return shown.preview, shown.is_whole, values


def _question(question: Question, number: int, language: Language) -> dict[str, str]:
    options = (" — ".join(filter(None, (option.label, option.description))) for option in offered(question))
    return {
        "number": str(number),
        "header": _value("header", question.header or _QUESTION.of(language)),
        "question": clean(question.text),
        "detail": clean(question.detail),
        "options": clean("\n".join(f"· {option}" for option in options)),
    }


def _value(name: str, value: object) -> str:
    return cut(clean(str(value)), _VALUE_BYTES.get(name, _OTHER_BYTES))


def _layout(name: str, notice: Notice, address: str, language: Language) -> str:
    # A loopback address leads nowhere from a phone, so it gets no button.
    is_local = notice.about.session.id and address and is_loopback(address)
    foot = "{time}" + (f" · {_ON_COMPUTER.format(address='{webUrl}').of(language)}" if is_local else "")
    session = _built_in("session", "body", language) if notice.about.session.id else ""
    return f"{session}\n{_built_in(name, 'body', language)}\n\n{{summary}}\n\n{foot}"


def built_in_template(name: str, language: Language) -> str:
    """As a person would write it, to start their own from."""
    body = _built_in(name, "body", language)
    if name == "item":
        return body
    session = "" if name in ("goodbye", "death") else _built_in("session", "body", language)
    return "\n".join(filter(None, (_built_in(name, "headline", language), session, body, "\n{time}")))


def _built_in(name: str, part: str, language: Language) -> str:
    return Text(*_BUILT_IN[name].get(part, ("", ""))).of(language)


def _time_of_day(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def _fitted(body: str) -> str:
    """An app's card is JSON within JSON, where a quote or a backslash takes four bytes."""
    while (size := len(json.dumps(json.dumps(body, ensure_ascii=False), ensure_ascii=False).encode())) > _BODY_BYTES:
        body = cut(body, len(body.encode()) * _BODY_BYTES // size - len(CUT.encode()))
    return body
