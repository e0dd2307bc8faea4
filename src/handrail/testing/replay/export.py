"""Recorded cases as a pytest module that uses Playwright and httpx2, and nothing of Handrail's."""

import dataclasses
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.fitting import PROPERTIES, ends_needed, with_its_text
from handrail.testing.assertions.observations import STEP_ID, Reference
from handrail.testing.browser.shared.answers import excuse_for
from handrail.testing.browser.shared.notices import KEPT_OF_A_NOTICE
from handrail.testing.engine.arguments import Bind, Read
from handrail.testing.engine.checking import expectation_of
from handrail.testing.engine.origins import origin_of, origins_in
from handrail.testing.engine.run import Submission
from handrail.testing.plan.batch import Instance
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.generated import GENERATED
from handrail.testing.replay import identifiers
from handrail.testing.replay.bundle import bundled
from handrail.testing.replay.placeholders import MADE_UP, filled, spelled
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.replay.recordings import Move, RecordedCase, RecordedStep, parsed, writes
from handrail.testing.replay.replay_file import damaged
from handrail.testing.secrets.vault import TYPED, Vault
from handrail.testing.settings import RunSettings

_ANY_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_UNRECORDED = Text(
    "{instance} has no recording, so it cannot be exported. Run it first, or choose others with --only.",
    "{instance} 还没有录制，无法导出。请先用 `handrail test` 运行它，或用 --only 选择其他用例。",
)
_UNSUPPORTED = Text(
    "{instance} has several roles, a mock, its own device or window size, or an upload by API, which an exported test "
    "cannot do. Choose other cases with --only.",
    "{instance} 含有多个角色、模拟响应、指定的设备或窗口大小，或通过 API 上传，"
    "导出的测试无法执行。请用 --only 选择其他用例。",
)

_ACTIONS = {
    "navigate": "app.open({url})",
    "back": "app.page.go_back()",
    "reload": "app.act().reload()",
    "click": "do(clicking({target}, {at}, WIDGETS))",
    "double_click": "{target}.dblclick()",
    "right_click": "do(clicking({target}, {at}, WIDGETS, button='right'))",
    "type": "app.type({target}, {text})",
    "key": "{target}.press({key})",
    "select": "do(choosing({target}, {options}, WIDGETS, max(CHECK_SECONDS, 2)))",
    "check": "do(ticking({target}, WIDGETS, wanted=True))",
    "uncheck": "do(ticking({target}, WIDGETS, wanted=False))",
    "hover": "{target}.hover()",
    "drag": "do(dragging({target}, {to}, {at}))",
    "scroll": "do(scrolling({target}, {text}, {screens}, WIDGETS))",
    "upload": "app.upload({target}, {files})",
    "wait": "app.page.wait_for_timeout({seconds} * 1000)",
    "tab": "app.switch({tab})",
}
_READINGS = {
    **{name: f"app.aspect({{one}}, {name!r})" for name in (*PROPERTIES, "selected")},
    "text": "{one}.inner_text().strip()",
    "texts": "app.texts({target})",
    "value": "app.value({one})",
    "attribute": "app.attribute({one}, {attribute})",
    "number": "app.number({one}, {numeral}, {decimal_comma})",
    "count": "len({all})",
    "visible": "app.shown({target})",
    "enabled": "app.enabled({one})",
    "disabled": "not app.enabled({one})",
    "url": "app.page.url",
    "title": "app.page.title()",
    "notice": "app.notices",
    "errors": "app.errors({target})",
    "dialog": "app.dialog",
    "download": "contents(app.download)",
}


def exported(submission: Submission, settings: RunSettings) -> str:
    vault = submission.vault_from(os.environ)
    recordings = RecordingStore(
        submission.batch, submission.part, vault, settings.model_copy(update={"replay": "strict"})
    )
    served: dict[int, tuple[RecordedCase, list[Instance]]] = {}
    for instance in submission.part.of(submission.batch):
        if not (recording := recordings.of(instance)):
            raise UserError(_UNRECORDED.format(instance=instance.id))
        if not _is_exportable(recording):
            raise UserError(_UNSUPPORTED.format(instance=instance.id))
        served.setdefault(id(recording), (recording, []))[1].append(instance)
    try:
        tests = ["\n".join(_Test(*served_case, settings, vault).lines()) for served_case in served.values()]
    except (LookupError, ValueError) as error:  # A move refers to something that is not there.
        raise damaged(recordings.file, repr(error)) from None
    return "\n\n\n".join([bundled(settings), *tests]) + "\n"


def _is_exportable(recording: RecordedCase) -> bool:
    steps = recording.steps
    roles = {name.casefold() for step in steps if (name := step.sign_in or step.role)}
    uploads = any("files" in move.get("request", ()) for step in steps for move in step.moves)
    has_conditions = any(step.mocks or step.viewport for step in steps)
    return len(roles) < 2 and not (uploads or has_conditions or recording.environment)


class _Test:
    def __init__(
        self, recording: RecordedCase, instances: Sequence[Instance], settings: RunSettings, vault: Vault
    ) -> None:
        self._recording, self._instances, self._settings, self._vault = recording, instances, settings, vault
        self._first = instances[0]
        self._kinds: dict[tuple[str, str], str] = {}
        self._origin, self._has_answer = "BASE_URL", False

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
                yield from self._remembering(step, position)
                yield from self._action(move)
            elif "output" in move:
                self._kinds[step.id, move["output"]] = move["kind"]
                own = [bind for bind, at in zip(binds, due, strict=True) if at == position]
                yield from (self._request if move["kind"] == "http" else self._reading)(move, step, own)
        yield from (self._assertion(bind, step) for bind, at in zip(binds, due, strict=True) if at < 0)
        for check in step.all_checks:
            if check in step.checks and (check.doubt or check.comparator == "unobservable"):
                yield f"pytest.fail({check.doubt.en if check.doubt else check.quote!r})"

    def _remembering(self, step: RecordedStep, position: int) -> Iterator[str]:
        """As in a replay, from the step's first action, or its first that may change something."""
        move, later = step.moves[position], self._recording.steps[self._recording.steps.index(step) :]
        if move["action"] != "wait" and any(each.comparator == "inferred" for one in later for each in one.all_checks):
            before = [other for other in step.moves[:position] if other.get("action", "wait") != "wait"]
            first = next((each for each in self._recording.steps if not each.sign_in), None)
            blank = ", blank=True" if step is first and not before and move["action"] == "navigate" else ""
            yield f"app.remember(afresh={not before or (writes(move) and not any(map(writes, before)))}{blank})"
        added = [check.expected for one in later for check in one.all_checks if check.names_an_addition]
        if move["action"] != "wait" and added:
            pages = [other["listed_at"] for one in later for other in one.moves if "listed_at" in other]
            given = (self._value(each, as_text=True) for each in (added, move.get("text", ""), pages))
            yield f"app.count_before({', '.join(given)})"

    def _guards(self, move: Move, step: RecordedStep) -> Iterator[str]:
        for reference, wanted in move.get("provided", {}).items():
            seen = self._value(f"${{{reference}}}")
            yield f"assert equal({seen}, {self._value(wanted)}), 'this test did not make it'"
        if step.id[0] == "z" and "provided" not in move and identifiers.is_by_position(move):
            yield "assert has_passed, 'this test may not have made it'"

    def _action(self, move: Move) -> Iterator[str]:
        action, hidden = move["action"], {"hidden": True} if move["action"] == "upload" else {}
        whole = "app.page.locator('html').first" if action == "scroll" else "app.act().keyboard"
        fields = {"text": "''", "target": whole, "seconds": 1, "tab": 1, "at": [], "screens": 1}
        fields |= {key: self._value(value, as_text=True) for key, value in move.items()}
        fields |= {"url": self._text(move.get("url", ""), in_address=True)}
        finders = {"target": "app.act" if writes(move) else "app.one", "to": "app.one"}
        fields |= {key: f"{find}({self._keywords(move[key] | hidden)})" for key, find in finders.items() if key in move}
        answers = {"accept": self._text(move.get("dialog_text", "")), "dismiss": "False", "": "None"}
        had_answer, self._has_answer = self._has_answer, "dialog" in move
        if self._has_answer or had_answer:
            yield f"app.answer = {answers[move.get('dialog', '')]}"
        if move.get("optional"):
            yield from ("app.page.wait_for_timeout(2000)", f"for pop_up in app.all({self._keywords(move['target'])}):")
            yield "    pop_up.click()"
        else:
            yield ("{target}" if action == "wait" and "target" in move else _ACTIONS[action]).format_map(fields)
        if action not in ("type", "wait"):
            yield f"app.settle({self._error_statuses})"

    def _reading(self, move: Move, step: RecordedStep, binds: list[Move]) -> Iterator[str]:
        claims = [self._expectation(bind, step).claim for bind in binds]
        read = parsed(move)
        assert isinstance(read, Read)
        looked_for = with_its_text(read, claims).target
        target = looked_for.model_dump(exclude_defaults=True) if looked_for else {}
        is_negative = any(each.is_negative for bind in binds for each in self._by_row(bind, step))
        if is_negative or (target and not binds):
            excuse = excuse_for(read.kind, is_checked=bool(claims))
            is_a_refusal = binds and not any(
                each.rests_on_absence for bind in binds for each in self._by_row(bind, step)
            )
            options = f"before_absence=True, excuse={excuse!r}, least={500 if is_a_refusal else 400}"
            yield f"app.settle({self._error_statuses or '()'}, {options})"
        if is_negative:
            is_wanted = any(claim.comparator == "shown" for claim in claims)
            target |= {"partial": True} if read.kind in ("visible", "count", "texts") and not is_wanted else {}
        target |= {"hidden": True} if read.kind in ("attribute", "value") and "css" in target else {}
        given = {key: self._value(getattr(read, key)) for key in ("attribute", "numeral", "decimal_comma")}
        keywords = self._keywords(target | ({"notices": read.notices} if read.notices else {}))
        finders = {"one": f"app.one({keywords})", "all": f"app.all({keywords})", "target": keywords}
        code = _READINGS[read.kind].format(**finders | ({"one": "item"} if read.each else {}), **given)
        code = f"[{code} for item in {finders['all']}]" if read.each else code
        if read.kind in KEPT_OF_A_NOTICE and read.notices == "only":
            code = f"app.toast({read.kind!r}, {self._text(target.get('text', ''))})"
        elif read.kind in KEPT_OF_A_NOTICE and target.get("role") in ("alert", "status"):
            code = f"{code} if {finders['all']} else app.toast({read.kind!r}, role={target['role']!r})"
        name = f"seen[{step.id + '.' + move['output']!r}]"
        body = [f"{name} = {f'app.path({code})' if move.get('path_only') else code}"]
        if move["kind"] in ("attribute", "dialog"):
            body.append(f"assert {name} is not None")
        for claim in (claim for claim in claims if claim.names_an_addition and read.notices != "only"):
            body.append(f"assert not app.is_left_over({self._text(str(claim.expected))}), 'it was there before'")
        yield from ("", "def look():", *_indented(body + [self._assertion(bind, step) for bind in binds]), "")
        yield "app.eventually(look)"
        if ends := ends_needed(read, [self._expectation(bind, step) for bind in binds], ["PASS"] * len(binds)):
            yield f"assert not app.undrawn({self._keywords(target)}) & {{*{sorted(ends)}}}, 'some rows are not drawn'"
        is_afresh = read.kind in ("notice", "dialog", "download") or read.notices == "only"
        if not is_afresh and any(self._expectation(bind, step).inference == "new" for bind in binds):
            yield "assert app.is_new(look, seen), 'the evidence was there before the action'"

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
            stated = [*self._recording.error_statuses]
            if step.id[0] == "z" and not writes(move):
                stated.append(404)
            yield f"assert {name}['status'] < 400" + "".join(f" or {name}['status'] == {status}" for status in stated)
        yield from (self._assertion(bind, step) for bind in binds)

    def _assertion(self, bind: Move, step: RecordedStep) -> str:
        expectation, words = self._expectation(bind, step), _check_of(bind, step).quote
        (comparison, expected), actual = expectation.comparison(self._kinds), expectation.actual
        kind, left = self._kinds[actual.key], self._observed(actual)
        if comparison.comparator == "exists":
            left = left if kind == "visible" else f"exists(seen[{'.'.join(actual.key)!r}], {self._path(actual)})"
            comparison = dataclasses.replace(comparison, comparator="eq", source="bare")
        right = self._observed(expectation.other) if expectation.other else self._value(expected)
        given = [
            (field.name, getattr(comparison, field.name), field.default) for field in dataclasses.fields(comparison)
        ]
        how = ", ".join(f"{name}={value!r}" for name, value, usual in given if value != usual)
        flags = {"on_a_page": kind != "http", "is_size": expectation.is_a_size(kind)}
        more = "".join(f", {name}=True" for name, is_set in flags.items() if is_set)
        claim = f"app.holds({left}, Comparison({how}), {right}{more})"
        return f"assert {claim}, {words!r}" if bind["check"] <= len(step.checks) else f"print({words!r}, {claim})"

    def _expectation(self, bind: Move, step: RecordedStep) -> Expectation:
        """With its placeholders."""
        return expectation_of(_check_of(bind, step), Bind(**bind), step.id, {}, str)

    def _by_row(self, bind: Move, step: RecordedStep) -> Iterator[Expectation]:
        for row in (instance.params for instance in self._instances):
            yield expectation_of(_check_of(bind, step).for_row(row), Bind(**filled(bind, row)), step.id, row, str)

    @property
    def _error_statuses(self) -> str:
        return repr(self._recording.error_statuses) if self._recording.error_statuses else ""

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
            code = f"as_text({code})" if code.startswith(("at(", "seen[", "as_json(")) else code
            is_part = in_address and text != f"${{{part}}}" and code.startswith(("as_text(", "secret("))
            parts.append(f"quote({code}, safe='')" if is_part else code)
        return " + ".join(parts) or "''"

    def _named(self, name: str, columns: dict[str, str]) -> str | None:
        column, spelling = spelled(name, columns)
        if column:
            forms = {"": "{}", "url": "quote({}, safe='')", "json": "as_json({})", "escaped": "json.dumps({})[1:-1]"}
            return forms[spelling].format(f"row[{column!r}]")
        if name.startswith("secret:"):
            name = name.removeprefix("secret:")
            is_written_out = name.removeprefix(TYPED).isdecimal()
            return f"secret({'SECRET_' + name.upper().replace('-', '_') if is_written_out else name!r})"
        if GENERATED.fullmatch(f"${{{name}}}"):
            return f"app.generated.value({name!r})"
        if shape := MADE_UP.fullmatch(name):
            return f"app.made_up({name.partition(':')[0]!r}, {shape[1]!r})"
        return self._observed(Reference.parse(name, "")) if re.match(rf"{STEP_ID}\..", name) else None


def _check_of(bind: Move, step: RecordedStep) -> PlannedCheck:
    number: int = bind["check"]
    return step.all_checks[number - 1]


def _references(bind: Move, step: RecordedStep) -> list[Reference]:
    return [Reference.parse(bind[side], step.id) for side in ("actual", "expected_from") if side in bind]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]
