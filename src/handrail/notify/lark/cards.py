"""Lark's cards, and what a click on one means. All words go in `plain_text`, which Lark does not interpret."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from handrail.core.agent_control import Choice
from handrail.core.events import ApprovalOpened, Question, QuestionsOpened
from handrail.core.language import Language, Text
from handrail.core.requests.model import Request
from handrail.core.requests.words import scope
from handrail.notify.notices import Json, Message, Prompt, asked, offered
from handrail.notify.plaintext import clean, cut

_LABEL_BYTES = 90
_CONTROL_BYTES = 12_000
_MOST_TAGS = 180
_MOST_BUTTONS = 8
_SCOPE_LENGTH = 2000

_OPEN = Text("Open DSH", "打开 DSH")
_APPROVE = Text("Approve once", "批准一次")
_ALWAYS = Text("Approve for this conversation", "在本对话中批准")
_COVERS = Text("For this conversation means: {scope}", "“在本对话中”是指：{scope}")
_DENY = Text("Deny", "拒绝")
_STOP = Text("Stop the agent", "停止代理")
_PREVIEW = Text("Preview an undo of the last changes", "预览撤销最近的改动")
_UNDO = Text("Undo these changes", "撤销这些改动")
_REPLY = Text("Reply to this card to continue the conversation.", "回复这张卡片即可继续对话。")
_SEND = Text("Send", "发送")
_CHOOSE = Text("{number}. Choose", "{number}. 请选择")
_WRITE = Text("{number}. Your own answer", "{number}. 自己输入回答")
_NOT_WHOLE = Text(
    "This card cannot show all of it, so agree to it in DSH.", "卡片无法完整显示全部内容，如要同意请到 DSH 中操作。"
)


def card(message: Message, *, with_controls: bool = False, outcome: str = "") -> Json:
    """With an outcome, it is the card of a request that has closed."""
    elements = [_paragraph(text) for text in (outcome, message.body) if text]
    if with_controls:
        elements += message.controls
    if message.link:
        opening = {"type": "open_url", "default_url": message.link}
        elements.append({"tag": "button", "text": _plain(_OPEN.of(message.language)), "behaviors": [opening]})
    return {
        "schema": "2.0",
        "config": {"update_multi": True},
        "header": {"title": _plain(message.title), "template": "grey" if outcome else message.colour},
        "body": {"elements": elements},
    }


@dataclass(frozen=True)
class Controls:
    token: str
    language: Language

    def of(self, request: Prompt, *, is_whole: bool, is_running: bool) -> list[Json]:
        refusal = [_paragraph(_NOT_WHOLE.of(self.language))]
        answers: list[Json] = []
        if isinstance(request, Request | ApprovalOpened):
            answers = [self._button(_APPROVE, "primary", do="approve")] if is_whole else refusal
            if is_whole and isinstance(request, Request) and len(covered := scope(request)) in range(1, _SCOPE_LENGTH):
                answers.insert(0, _paragraph(_COVERS.format(scope=clean(covered)).of(self.language)))
                answers.append(self._button(_ALWAYS, "default", do="always"))
            answers.append(self._button(_DENY, "danger", do="deny"))
        elif isinstance(request, QuestionsOpened):
            answers = list(self._answers(asked(request)))
            sent = json.dumps(json.dumps(answers, ensure_ascii=False), ensure_ascii=False).encode()
            if not is_whole or len(sent) > _CONTROL_BYTES or sent.count(b'"tag') > _MOST_TAGS:
                answers = refusal
        if is_running:
            answers.append(self._button(_STOP, "default", do="stop"))
        return answers

    def to_follow_up(self, message: Message) -> list[Json]:
        """At the end of a turn, and under the preview of an undo."""
        if message.plan:
            whole = self._button(_UNDO, "danger", do="undo")
            return [whole if message.is_whole else _paragraph(_NOT_WHOLE.of(self.language))]
        undo = [self._button(_PREVIEW, "default", do="preview")] if message.checkpoint else []
        return [_paragraph(_REPLY.of(self.language)), *undo]

    def _answers(self, questions: list[Question]) -> Iterator[Json]:
        first = questions[0]
        has_buttons = len(questions) == 1 and not first.takes_several and len(first.options) <= _MOST_BUTTONS
        if has_buttons:
            for index, label in enumerate(self._labels(first)):
                yield self._button(Text.plain(label), "primary", do="answer", choice1=str(index))
        fields: list[Json] = []
        for number, question in enumerate(questions, 1):
            if not has_buttons and (labels := self._labels(question)):
                tag = "multi_select_static" if question.takes_several else "select_static"
                options = [{"text": _plain(label), "value": str(index)} for index, label in enumerate(labels)]
                fields.append(
                    {**self._field(tag, f"choice{number}", _CHOOSE.format(number=number)), "options": options}
                )
            fields.append(self._field("input", f"words{number}", _WRITE.format(number=number)))
        send = {**self._button(_SEND, "primary", do="answer"), "name": "send", "form_action_type": "submit"}
        yield {"tag": "form", "name": "answers", "elements": [*fields, send]}

    def _labels(self, question: Question) -> list[str]:
        return [cut(clean(option.label), _LABEL_BYTES) for option in offered(question)]

    def _field(self, tag: str, name: str, hint: Text) -> Json:
        return {"tag": tag, "name": name, "width": "fill", "placeholder": _plain(hint.of(self.language))}

    def _button(self, label: Text, style: str, **value: str) -> Json:
        callback = {"type": "callback", "value": {"token": self.token, **value}}
        text = _plain(label.of(self.language))
        return {"tag": "button", "type": style, "width": "fill", "text": text, "behaviors": [callback]}


def choices(request: QuestionsOpened, fields: Mapping[str, object]) -> list[Choice]:
    """One for each question, from a button's value or a form's. It is empty where the person gave none."""
    given = {id(question): _choice(question, number, fields) for number, question in enumerate(asked(request), 1)}
    return [given.get(id(question), Choice(question.id)) for question in request.questions]


def _choice(question: Question, number: int, fields: Mapping[str, object]) -> Choice:
    picked, words = fields.get(f"choice{number}"), str(fields.get(f"words{number}") or "").strip()
    indexes = picked if isinstance(picked, list) else [picked]
    labels = tuple(option.label for index, option in enumerate(offered(question)) if str(index) in indexes)
    # As on the host's page, words take the place of a single choice.
    return Choice(question.id, labels if question.takes_several else () if words else labels[:1], words)


def _plain(text: str) -> Json:
    return {"tag": "plain_text", "content": text}


def _paragraph(text: str) -> Json:
    return {"tag": "div", "text": _plain(text)}
