"""An operation or a capture as a Markdown sentence that a person can follow, with the real inputs in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from handrail.core.language import Language, Text
from handrail.testing.assertions.values import as_text
from handrail.testing.report import markdown, words
from handrail.testing.store.results import Capture, Element, Operation

_BLANK = re.compile(r"\{(\w+)\}")
# A record may leave out a key that has its default.
_DEFAULTS: dict[str, dict[str, JsonValue]] = {"request": {"method": "GET"}, "type": {"text": ""}, "tab": {"tab": 1}}


@dataclass(frozen=True, slots=True)
class Narrator:
    language: Language

    def action(self, operation: Operation) -> str:
        given = _DEFAULTS.get(operation.action, {}) | _given(operation.input)
        blanks = self._blanks(given, operation.element)
        wording = self._wording(words.ACTIONS.get(operation.action, []), blanks)
        said = {"action", "description", "optional", *_BLANK.findall(wording)}
        details = [self._detail(name, value) for name, value in blanks.items() if name not in said]
        if not wording:
            return self._sentence(_phrase(operation.description), details)
        hints = [_phrase(operation.description)] if _is_vague(given, operation.element) else []
        condition = [self.say(words.IF_SHOWN)] if given.get("optional") else []
        return self._sentence(wording.format_map(blanks), hints + condition + details)

    def reading(self, capture: Capture | None) -> str:
        if capture is None:
            return self._sentence(self.say(words.CHECK_RESULT), [])
        given, element = _given(capture.source), capture.element
        if element and capture.kind in ("text", "number"):
            # An element's name is often its text, and a manual case holds no actual value.
            element = element.model_copy(update={"name": ""})
        blanks = self._blanks(given, element)
        wording = self._wording(words.READINGS.get(capture.kind, []), blanks)
        hints = [_phrase(capture.why)] if not wording or _is_vague(given, element) else []
        return self._sentence(wording.format_map(blanks) or self.say(words.CHECK_RESULT), hints)

    def say(self, text: Text, /, **blanks: object) -> str:
        return text.of(self.language).format_map(blanks)

    def _sentence(self, clause: str, details: Sequence[str]) -> str:
        if details:
            clause = self.say(words.WITH_DETAILS, clause=clause, details=self.say(words.SEMICOLON).join(details))
        return self.say(words.SENTENCE, clause=clause)

    def _wording(self, choices: Sequence[Text], blanks: Mapping[str, str]) -> str:
        wordings = (choice.of(self.language) for choice in choices)
        return next((wording for wording in wordings if all(name in blanks for name in _BLANK.findall(wording))), "")

    def _blanks(self, given: Mapping[str, JsonValue], element: Element | None) -> dict[str, str]:
        blanks = {name: self._blank(name, value) for name, value in given.items() if name != "target"}
        if element or "target" in given:
            blanks["target"] = self._target(_given(given.get("target")), element)
        return blanks

    def _blank(self, name: str, value: JsonValue) -> str:
        if name == "to":
            return self._target(_given(value))
        if name in ("options", "files") and isinstance(value, list) and value:
            return self.say(words.COMMA).join(map(self._value, value))
        return self._value(value)

    def _detail(self, name: str, value: str) -> str:
        label = self.say(words.DETAILS[name]) if name in words.DETAILS else markdown.prose(name)
        return self.say(words.DETAIL, name=label, value=value)

    def _target(self, target: Mapping[str, JsonValue], element: Element | None = None) -> str:
        role = self._role(str((element and element.role) or target.get("role", "")))
        if name := (element and element.name) or target.get("name"):
            said = self.say(words.NAMED, role=role, name=self._value(name))
        elif "text" in target:
            said = self.say(words.WITH_TEXT, role=role, text=self._value(target["text"]))
        elif "css" in target:
            said = self.say(words.AT_SELECTOR, role=role, css=self._value(target["css"]))
        else:
            said = self.say(words.UNNAMED, role=role)
        if "beside" in target:
            said = self.say(words.BESIDE, target=said, text=self._value(target["beside"]))
        if isinstance(index := target.get("index"), int) and index >= 0:
            said = self.say(words.NTH, target=said, number=index + 1)
        if within := _container(target.get("within")):
            said = self.say(words.WITHIN, target=said, within=self._target(within))
        return said

    def _role(self, role: str) -> str:
        return markdown.prose(role) if role and role not in words.ROLES else self.say(words.ROLES[role or "generic"])

    def _value(self, value: JsonValue) -> str:
        text = as_text(value)
        return markdown.code(text) if text else self.say(words.EMPTY)


def _given(value: JsonValue) -> dict[str, JsonValue]:
    """The keys that say something, as an empty JSON body does."""
    if not isinstance(value, dict):
        return {}
    return {
        key: item for key, item in value.items() if item is not None and (key == "json" or item not in ("", {}, []))
    }


def _container(within: JsonValue) -> dict[str, JsonValue]:
    """A number in the page view means nothing to a person, but a selector does."""
    return _given({"css": within} if isinstance(within, str) else within)


def _is_vague(given: Mapping[str, JsonValue], element: Element | None) -> bool:
    """Whether a person could not tell which element is meant."""
    targets = [given.get("to"), None if element and element.name else given.get("target")]
    return any(target and not _given(target).keys() & {"name", "text", "css"} for target in targets)


def _phrase(text: str) -> str:
    return markdown.prose(text.rstrip(".。"))
