"""Recorded cases as a pytest module that uses Playwright and httpx2, and nothing of Handrail's."""

import inspect
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing import wording
from handrail.testing.assertions import comparators, numerals
from handrail.testing.assertions.comparators import OF_NUMBERS, OF_TEXT
from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.observations import STEP_ID, Reference
from handrail.testing.browser.installed import find_browser
from handrail.testing.browser.spelling import as_a_part
from handrail.testing.engine.arguments import Bind
from handrail.testing.engine.origins import origin_of, origins_in
from handrail.testing.engine.run import Submission
from handrail.testing.plan.batch import Instance
from handrail.testing.replay import identifiers
from handrail.testing.replay.placeholders import MADE_UP, filled, spelled
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.replay.recordings import Move, RecordedCase, RecordedStep, damaged, writes
from handrail.testing.secrets.vault import Vault
from handrail.testing.settings import RunSettings
from handrail.testing.tracing import as_json, as_text, states_status

_ANY_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_HEADING = '''"""Tests exported by Handrail. They need pytest, Playwright and httpx2."""'''
_UNRECORDED = Text(
    "{instance} has no recording, so it cannot be exported. Run it first, or choose others with --only.",
    "{instance} 还没有录制，无法导出。请先用 `handrail test` 运行它，或用 --only 选择其他用例。",
)

_ACTIONS = {
    "navigate": "app.open({url})",
    "back": "app.page.go_back()",
    "reload": "app.act().reload()",
    "click": "{target}.click()",
    "double_click": "{target}.dblclick()",
    "type": "{target}.fill({text})",
    "key": "{target}.press({key})",
    "select": "{target}.select_option({options})",
    "check": "{target}.check()",
    "uncheck": "{target}.uncheck()",
    "hover": "{target}.hover()",
    "drag": "{target}.drag_to({to})",
    "upload": "app.upload({target}, {files})",
    "wait": "app.page.wait_for_timeout({seconds} * 1000)",
    "tab": "app.switch({tab})",
}
_READINGS = {
    "text": "{one}.inner_text().strip()",
    "texts": "[element.inner_text().strip() for element in {all}]",
    "value": "app.value({one})",
    "attribute": "{one}.get_attribute({attribute})",
    "number": "number({one}.inner_text(), {label}, {decimal_comma})",
    "count": "len({all})",
    "visible": "bool({all})",
    "enabled": "{one}.is_enabled()",
    "disabled": "{one}.is_disabled()",
    "url": "app.page.url",
    "title": "app.page.title()",
    "dialog": "app.dialog",
    "download": "app.downloaded()",
}


def exported(submission: Submission, settings: RunSettings) -> str:
    named = {name: value for name in submission.named_secrets if (value := os.environ.get(name))}
    vault = Vault(named | submission.extractor.secrets)
    recordings = RecordingStore(
        submission.batch, submission.part, vault, settings.model_copy(update={"replay": "strict"})
    )
    served: dict[int, tuple[RecordedCase, list[Instance]]] = {}
    for instance in submission.part.of(submission.batch):
        if not (recording := recordings.of(instance)):
            raise UserError(_UNRECORDED.format(instance=instance.id))
        served.setdefault(id(recording), (recording, []))[1].append(instance)
    try:
        tests = ["\n".join(_Test(*served_case, settings, vault).lines()) for served_case in served.values()]
    except (LookupError, ValueError) as error:  # A move refers to something that is not there.
        raise damaged(recordings.file, repr(error)) from None
    return "\n\n\n".join([_support(settings), *tests]) + "\n"


def _support(settings: RunSettings) -> str:
    scripts = Path(__file__).parents[1] / "browser"
    base = re.sub(r"//[^/@]*@", "//", settings.base_url or "")  # Without its password.
    constants = {
        "BASE_URL": f"os.environ.get('BASE_URL', {base!r})",
        "BROWSER": repr(find_browser(settings.browser_path) or ""),
        "CHECK_SECONDS": repr(settings.check_seconds),
        "LOAD_SECONDS": repr(settings.load_seconds),
        "OPEN_SHADOW_ROOTS": f'r"""{(scripts / "open_shadow_roots.js").read_text(encoding="utf-8")}"""',
        "SURROUNDINGS": f'r"""{(scripts / "surroundings.js").read_text(encoding="utf-8")}"""',
    }
    source = Path(__file__).with_name("support.py").read_text(encoding="utf-8").partition("\n")[2]
    source = re.sub(
        r"^([A-Z_]+) = [\"\d].*", lambda found: f"{found[1]} = {constants[found[1]]}", source, flags=re.MULTILINE
    )
    source = re.sub(
        r"(?:^from handrail\S* import (?:\([^)]*\))?.*\n)+", lambda _: _borrowed(), source, flags=re.MULTILINE
    )
    return f"{_HEADING}\n{source.replace('  # noqa: F401', '').rstrip()}"


def _borrowed() -> str:
    """The engine's own rules, so that an exported test cannot compare in another way."""
    names = "JsonValue = Comparator = Number = Any\nFailed = ValueError\n"
    names += f"_AMOUNT = re.compile({numerals._AMOUNT.pattern!r})\n"
    after_its_imports = inspect.getsource(comparators).partition("\n\n\n")[2]
    functions = inspect.getsource(as_a_part), inspect.getsource(numerals.plain_number)
    return "\n\n".join([names, *functions, after_its_imports])


class _Test:
    def __init__(
        self, recording: RecordedCase, instances: Sequence[Instance], settings: RunSettings, vault: Vault
    ) -> None:
        self._recording, self._instances, self._settings, self._vault = recording, instances, settings, vault
        self._first = instances[0]
        self._kinds: dict[tuple[str, str], str] = {}
        self._origin, self._accepts = "BASE_URL", False

    def lines(self) -> Iterator[str]:
        first, steps = self._first, self._recording.steps
        if first.params:
            yield "@pytest.mark.parametrize(\n    'row',\n    ["
            for instance in self._instances:
                values = ", ".join(f"{column!r}: {self._cell(value)}" for column, value in instance.params.items())
                yield f"        pytest.param({{{values}}}, id={instance.id!r}),"
            yield "    ],\n)"
        name = re.sub(r"[^a-z\d]+", "_", f"{first.id} {self._recording.name}".lower()).strip("_")[:70]
        yield f"def test_{name}(app{', row' if first.params else ''}):"
        yield from _indented([repr(self._recording.case), "seen = {}"])
        work = [line for step in steps if step.id[0] != "z" for line in self._step(step)]
        cleanup = [line for step in steps if step.id[0] == "z" for line in self._step(step)]
        if cleanup:
            work = [
                "has_passed = False",
                "try:",
                *_indented([*work, "has_passed = True"]),
                "finally:",
                *_indented(["if has_passed or app.has_written:", *_indented(cleanup)]),
            ]
        yield from _indented(work)

    def _step(self, step: RecordedStep) -> Iterator[str]:
        yield f"# {' '.join(ascii(step.action)[1:-1].split()) if not step.action.isprintable() else step.action}"
        named, base = step.origins or origins_in(self._first.task), self._settings.base_url
        origin = repr(named[0]) if named and not (base and origin_of(base) == named[0]) else "BASE_URL"
        if origin != self._origin or step.id[0] == "z":
            self._origin = origin
            yield f"app.origin = {origin}"
        binds = [move for move in step.moves if "check" in move]
        last_read = {(step.id, move["output"]): at for at, move in enumerate(step.moves) if "output" in move}
        due = [max(last_read.get(reference.key, -1) for reference in _references(bind, step)) for bind in binds]
        for position, move in enumerate(step.moves):
            if writes(move):
                yield from self._guards(move, step)
            if "action" in move:
                yield from self._action(move)
            elif "output" in move:
                self._kinds[step.id, move["output"]] = move["kind"]
                own = [bind for bind, at in zip(binds, due, strict=True) if at == position]
                yield from (self._request if move["kind"] == "http" else self._reading)(move, step, own)
        yield from (self._assertion(bind, step) for bind, at in zip(binds, due, strict=True) if at < 0)

    def _guards(self, move: Move, step: RecordedStep) -> Iterator[str]:
        for reference, wanted in move.get("provided", {}).items():
            seen = self._value(f"${{{reference}}}")
            yield f"assert equal({seen}, {self._value(wanted)}), 'this test did not make it'"
        if step.id[0] == "z" and "provided" not in move and identifiers.is_by_position(move):
            yield "assert has_passed, 'this test may not have made it'"

    def _action(self, move: Move) -> Iterator[str]:
        action, hidden = move["action"], {"hidden": True} if move["action"] == "upload" else {}
        fields = {"text": "''", "target": "app.act().keyboard", "seconds": 1, "tab": 1}
        fields |= {key: self._value(value, as_text=True) for key, value in move.items()}
        fields |= {"url": self._text(move.get("url", ""), in_address=True)}
        finders = {"target": "app.act" if writes(move) else "app.one", "to": "app.one"}
        fields |= {key: f"{find}({self._keywords(move[key] | hidden)})" for key, find in finders.items() if key in move}
        had_accepted, self._accepts = self._accepts, move.get("dialog") == "accept"
        if self._accepts or had_accepted:
            yield f"app.answer = {self._text(move.get('dialog_text', '')) if self._accepts else None}"
        if move.get("optional"):
            yield from ("app.page.wait_for_timeout(2000)", f"for pop_up in app.all({self._keywords(move['target'])}):")
            yield "    pop_up.click()"
        else:
            yield ("{target}" if action == "wait" and "target" in move else _ACTIONS[action]).format_map(fields)
        if action not in ("type", "wait"):
            yield f"app.settle({self._stated_status()})"

    def _reading(self, move: Move, step: RecordedStep, binds: list[Move]) -> Iterator[str]:
        target = dict(move.get("target", {}))
        if any(self._is_negative(bind, step) for bind in binds):
            yield f"app.settle({self._stated_status() or 0}, before_absence=True)"
            target |= {"partial": True} if move["kind"] in ("visible", "count", "texts") else {}
        target |= {"hidden": True} if move["kind"] in ("attribute", "value") and "css" in target else {}
        options = {
            key: self._value(move.get(key, usual))
            for key, usual in (("attribute", ""), ("label", ""), ("decimal_comma", False))
        }
        keywords = self._keywords(target)
        code = _READINGS[move["kind"]].format(one=f"app.one({keywords})", all=f"app.all({keywords})", **options)
        name = f"seen[{step.id + '.' + move['output']!r}]"
        body = [f"{name} = {f'app.path({code})' if move.get('path_only') else code}"]
        if move["kind"] in ("attribute", "dialog"):
            body.append(f"assert {name} is not None")
        yield from ("", "def look():", *_indented(body + [self._assertion(bind, step) for bind in binds]), "")
        yield "app.eventually(look)"

    def _request(self, move: Move, step: RecordedStep, binds: list[Move]) -> Iterator[str]:
        request, name = dict(move["request"]), f"seen[{step.id + '.' + move['output']!r}]"
        method, url, auth = request.pop("method", "GET").upper(), request.pop("url"), request.pop("auth", {})
        if "token" in auth:
            request["headers"] = request.get("headers", {}) | {"Authorization": f"Bearer {auth['token']}"}
        names = {"json_body": "json", "form": "data", "body": "content"}
        options = [
            f"{names.get(key, key)}={self._value(part, as_text=key != 'json_body')}" for key, part in request.items()
        ]
        if auth and "token" not in auth:
            options.append(f"auth=({self._text(auth.get('user', ''))}, {self._text(auth.get('password', ''))})")
        yield f"{name} = app.request({', '.join([repr(method), self._text(url, in_address=True), *options])})"
        if step.skipped:
            yield f"assert {name}['status'] in (404, 410) or {name}['body'] == [], 'there is something to clean up'"
        elif not any(bind["actual"].endswith(".status") for bind in binds):
            stated = [*filter(None, [self._stated_status()])]
            if step.id[0] == "z" and not writes(move):
                stated.append(404)
            yield f"assert {name}['status'] < 400" + "".join(f" or {name}['status'] == {status}" for status in stated)
        yield from (self._assertion(bind, step) for bind in binds)

    def _assertion(self, bind: Move, step: RecordedStep) -> str:
        (actual, *others), comparator = _references(bind, step), bind.get("comparator", "eq")
        words, kind = [*step.checks, *step.optional_checks][bind["check"] - 1], self._kinds.get(actual.key)
        is_typed = kind == "http" and actual.path[:1] == ("body",) and len(actual.path) > 1
        left, every = self._observed(actual), bind.get("every", False)
        if comparator == "lacks_item" and kind == "texts":
            left, comparator, every = f"({left} or [''])", "not_contains", True
        if comparator == "exists":
            left, comparator = f"exists(seen[{'.'.join(actual.key)!r}], {self._path(actual)})", "eq"
        right = self._observed(others[0]) if others else self._expected(bind, actual, words, comparator, is_typed)
        if others and comparator not in OF_TEXT:
            left, right = f"comparable({left})", f"comparable({right})"
            right = f"total({right}, {bind['plus']})" if "plus" in bind else right
        elif comparator in (*OF_NUMBERS, "sorted") and not is_typed:
            left = f"comparable({left})"
        more = (", every=True" if every else "") + (f", tolerance={bind['tolerance']}" if bind.get("tolerance") else "")
        claim = f"holds({left}, {comparator!r}, {right}{more})"
        return f"assert {claim}, {words!r}" if bind["check"] <= len(step.checks) else f"print({words!r}, {claim})"

    def _expected(self, bind: Move, actual: Reference, words: str, comparator: str, is_typed: bool) -> str:
        literal = as_text(bind.get("expected"))
        is_quoted = any(form in words for form in wording.quoted_forms(literal))
        if is_quoted and comparator not in OF_NUMBERS:
            return self._text(literal)
        if isinstance(bind.get("expected"), list | dict):
            return self._value(bind["expected"])
        if "${" in literal:
            return ("comparable(parse({}))" if comparator in OF_NUMBERS else "Bare({})").format(self._text(literal))
        if isinstance(as_json(literal), bool) and self._kinds.get(actual.key) in ("visible", "enabled", "disabled"):
            return repr(as_json(literal))
        is_open = comparator in OF_TEXT or not (is_typed or comparator in OF_NUMBERS)
        return f"Bare({literal!r})" if is_open and as_json(literal) != literal else repr(as_json(literal))

    def _is_negative(self, bind: Move, step: RecordedStep) -> bool:
        actual, *others = _references(bind, step)
        binds = (Bind(**filled(bind, instance.params)) for instance in self._instances)
        return any(Expectation(bind, actual, others[0] if others else None, False, False).is_negative for bind in binds)

    def _stated_status(self) -> int | str:
        task = self._first.task
        return next((status for status in range(400, 512) if f"{status}" in task and states_status(task, status)), "")

    # Values as Python expressions

    def _observed(self, reference: Reference) -> str:
        name = f"seen[{'.'.join(reference.key)!r}]"
        is_plain = not reference.path or (self._kinds.get(reference.key) == "count")
        return name if is_plain else f"at({name}, {self._path(reference)})"

    def _path(self, reference: Reference) -> str:
        path = ".".join(reference.path)
        return self._text(path.lower() if reference.path[:1] == ("headers",) and "${" not in path else path)

    def _keywords(self, target: dict[str, Any]) -> str:
        return ", ".join(f"{key}={self._value(value, as_text=True)}" for key, value in target.items())

    def _cell(self, value: str) -> str:
        return self._text(self._vault.hide(value), columns={})

    def _value(self, value: Any, *, as_text: bool = False) -> str:
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{key!r}: {self._value(item, as_text=as_text)}" for key, item in value.items()) + "}"
            )
        if isinstance(value, list):
            return "[" + ", ".join(self._value(item, as_text=as_text) for item in value) + "]"
        if not isinstance(value, str):
            return repr(value)
        whole = not as_text and _ANY_PLACEHOLDER.fullmatch(value)
        return (whole and self._named(whole[1], self._first.params)) or self._text(value)

    def _text(self, text: str, *, in_address: bool = False, columns: dict[str, str] | None = None) -> str:
        parts = []
        for position, part in enumerate(_ANY_PLACEHOLDER.split(text)):
            code = position % 2 and self._named(part, self._first.params if columns is None else columns)
            if not code:
                if part or position % 2:
                    parts.append(repr(f"${{{part}}}" if position % 2 else part))
                continue
            code = f"text_of({code})" if code.startswith(("at(", "seen[", "parse(")) else code
            is_part = in_address and text != f"${{{part}}}" and code.startswith(("text_of(", "secret("))
            parts.append(f"quote({code}, safe='')" if is_part else code)
        return " + ".join(parts) or "''"

    def _named(self, name: str, columns: dict[str, str]) -> str | None:
        column, spelling = spelled(name, columns)
        if column:
            forms = {"": "{}", "url": "quote({}, safe='')", "json": "parse({})", "escaped": "json.dumps({})[1:-1]"}
            return forms[spelling].format(f"row[{column!r}]")
        if name.startswith("secret:"):
            name = name.removeprefix("secret:")
            return f"secret({f'SECRET_{name}' if name.isdecimal() else name!r})"
        if shape := MADE_UP.fullmatch(name):
            return f"app.made_up({name.partition(':')[0]!r}, {shape[1]!r})"
        return self._observed(Reference.parse(name, "")) if re.match(rf"{STEP_ID}\..", name) else None


def _references(bind: Move, step: RecordedStep) -> list[Reference]:
    return [Reference.parse(bind[side], step.id) for side in ("actual", "expected_from") if side in bind]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]
