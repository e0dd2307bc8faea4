"""Results as a run would leave them, with their evidence on disk."""

import hashlib
import itertools
import json
from datetime import UTC, datetime, timedelta

from handrail.core.language import Text
from handrail.testing.plan.batch import Batch, Case, Row, Source
from handrail.testing.store.results import (
    Addition,
    Binding,
    Call,
    Capture,
    Check,
    Element,
    Evidence,
    Finding,
    InstanceResult,
    Operation,
    Results,
    Step,
)

SITE = "http://127.0.0.1:3917"
MARKUP = "</script><!--<img src=x onerror=alert(1)> &amp; *a* | `b` [c](d) <script>"
NOT_A_PICTURE = b"\xff\xd8 stands in for a screenshot"


def at(seconds):
    return (datetime(2026, 3, 2, 9, 30, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat()


def store(folder, data, extension):
    digest = hashlib.sha256(data).hexdigest()
    file = folder / "evidence" / f"{digest[:16]}.{extension}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    media_type = "image/jpeg" if extension == "jpg" else "application/json"
    return Evidence(path=f"evidence/{file.name}", media_type=media_type, sha256=digest, size=len(data))


class Recorder:
    """Builds one instance's steps, giving out ids in the order of the calls."""

    def __init__(self, folder, picture=NOT_A_PICTURE):
        self.folder, self.picture, self.steps, self.ids = folder, picture, [], itertools.count(1)

    def step(self, id, text, kind="browser", status="SUCCEEDED", **more):
        phase = {"p": "setup", "z": "cleanup"}.get(id[0], "business")
        start = 2 * len(self.steps)
        if status not in ("BLOCKED", "PENDING"):
            more = {"kind": kind, "origins": [SITE], "started": at(start), "ended": at(start + 1.5), **more}
        self.steps.append(Step(id=id, phase=phase, text=text, status=status, **more))

    def call(self, tool):
        self.steps[-1].calls.append(Call(id=next(self.ids), tool=tool, state="succeeded"))
        return self.steps[-1].calls[-1].id

    def act(self, action, description, on=None, state="succeeded", outcome="", call=None, **input):
        call = call or self.call("test_act")
        element = on and Element(role=on[0], name=on[1], locator=f"get_by_role({on[0]!r}, name={on[1]!r})")
        self.steps[-1].operations.append(
            Operation(
                id=next(self.ids),
                call=call,
                action=action,
                description=description,
                input={"target": {"ref": 7}, **input} if on else input,
                element=element,
                writes=action != "navigate",
                state=state,
                outcome=outcome,
            )
        )

    def capture(self, output, kind, value, why, call=None, error="", element=None, **source):
        call = call or self.call("test_capture")
        capture = Capture(id=next(self.ids), call=call, output=output, kind=kind, why=why, source=source)
        capture.state, capture.error, capture.element = "failed" if error else "observed", error, element
        if not error:
            capture.evidence = [store(self.folder, json.dumps(value).encode(), "json")]
            capture.evidence += [] if kind == "http" else [store(self.folder, self.picture, "jpg")]
        self.steps[-1].captures.append(capture)
        return capture.evidence

    def request(self, output, description, status, body, **request):
        call = self.call("test_capture")
        evidence = self.capture(output, "http", {"status": status, "body": body}, description, call, **request)
        self.act("request", description, outcome=str(status), call=call, **request)
        return evidence

    def check(self, text, reference=None, actual=None, expected=None, evidence=(), call=None, **more):
        check = Check(id=len(self.steps[-1].checks) + 1, text=text, **more)
        if reference:
            call = call or self.call("test_bind_check")
            check.binding = Binding(call=call, actual=reference, comparator="eq", expected=expected, source="text")
            check.status = "PASS" if actual == expected else "FAIL"
            check.actual, check.expected, check.evidence = actual, expected, list(evidence)
        if check.status == "FAIL":
            check.reason = Text("The values differ.", "两个值不相等。")
        self.steps[-1].checks.append(check)


def results_of(batch, instances, **more):
    fields = {
        "id": "run-20260302-093000-7f3a",
        "command": "/test-data titles.csv --file issues.md",
        "language": "en",
        "versions": {"handrail": "0.1.0", "playwright": "1.66.1"},
        "settings": {"stepSeconds": 180, "cleanupSeconds": 60, "headless": True, "origins": [SITE]},
        "started": at(-20),
        "ended": at(75),
        "complete": True,
        "model_calls": 14,
    }
    return Results(batch=batch, instances=instances, **{**fields, **more})


def single(recorder, text="Do it", status="PASS", **more):
    batch = Batch(cases=[Case(text=text)])
    [instance] = batch.instances()
    result = InstanceResult(**dict(instance), name=text, steps=recorder.steps, status=status, started=at(0))
    return results_of(batch, [result], **more)


def create_issue(instance, recorder, shown):
    title, r = instance.params["title"], recorder
    r.step("p1", "Create the repository demo", "api")
    auth = {"user": "tester", "password": "${secret:PASSWORD}"}
    url = f"{SITE}/api/v1/user/repos"
    r.request("repo", "Create the repository", 201, {"id": 4}, method="POST", url=url, json={"name": "demo"}, auth=auth)
    r.step("s1", "Sign in as tester", why="Signing in is done on the page.")
    r.act("navigate", "Open the sign-in page", url=f"{SITE}/user/login?from=mail&lang=en")
    r.act("type", "Enter the user name", ("textbox", "Username"), text="tester")
    r.act("type", "Enter the password", ("textbox", "Password"), text="${secret:PASSWORD}")
    r.act("click", "Submit the form", state="error", outcome="4 elements match.", target={"text": "Log on"})
    r.act("click", "Submit the form", ("button", "Sign In"))
    r.step("s2", f"Create an issue titled {title}")
    r.act("type", "Enter the title", ("textbox", "Title"), text=title)
    r.act("click", "Create the issue", ("button", "Create Issue"))
    r.capture("heading", "text", None, "The issue's heading", error="2 elements match.", target={"css": "h1"})
    heading = Element(role="heading", name=shown, locator='locator("#issue-title")')
    evidence = r.capture("heading", "text", shown, "The issue's heading", element=heading, target={"ref": 31})
    r.check(f"The heading is {title}", "s2.heading", shown, title, evidence)
    if shown == title:
        r.step("s3", "Look the issue up through the API", "api")
        url = f"{SITE}/api/v1/repos/tester/demo/issues"
        evidence = r.request("issues", "List the issues", 200, [{"number": 1, "title": title}], method="GET", url=url)
        r.check("The status is 200", "s3.issues.status", 200, 200, evidence)
    else:
        r.step("s3", "Look the issue up through the API", status="BLOCKED", reason=Text("s2 failed.", "s2 未通过。"))
        r.check("The status is 200")
    r.step("z1", "Delete the repository", "api")
    r.request("gone", "Delete the repository", 204, None, method="DELETE", url=f"{SITE}/api/v1/repos/tester/demo")
    why = Text(f'Expected "{title}", but the heading is "{shown}".', f"预期为“{title}”，实际标题为“{shown}”。")
    return InstanceResult(
        **dict(instance),
        name=f"Create an issue: {title}",
        approach="Sign in, create the issue on the page, then confirm it through the API.",
        steps=r.steps,
        started=at(0),
        ended=at(9.4),
        status="PASS" if shown == title else "FAIL",
        issues=[] if shown == title else [Finding(status="FAIL", step="s2", reason=why)],
    )


def search(instance, recorder):
    result = InstanceResult(**dict(instance), name=f"Search for {instance.params['title']}", steps=[])
    if instance.row == 3:
        reason = Text("The run was stopped.", "运行已被停止。")
        return result.model_copy(
            update={"name": "", "status": "CANCELLED", "issues": [Finding(status="CANCELLED", reason=reason)]}
        )
    r, url = recorder, f"{SITE}/api/v1/repos/issues/search"
    if instance.row == 1:
        r.step("s1", "Search through the API", "api")
        evidence = r.request("found", "Search the issues", 200, [{"id": 2**53 + 1}], method="GET", url=url)
        r.check("Exactly one issue is found", "s1.found.body.length", 1, 1, evidence)
        addition = Addition(revision=1, source="check its id too", after="s1", post_hoc=True)
        r.step("x1", "Look at the id", "api", addition=addition)
        r.check("The id is 7", "s1.found.body.0.id", 2**53 + 1, 7, evidence, required=False)
        result.status = "PASS"
        result.issues = [Finding(status="WARNING", step="x1", reason=Text("The id is not 7.", "id 不是 7。"))]
    else:
        reason = Text("The step took longer than 180 s.", "该步骤超过了 180 秒。")
        r.step("s1", "Search through the API", "api", "ERROR", reason=reason)
        r.act("request", "Search the issues", state="unknown", method="GET", url=url)
        r.act("request", "Search again", state="unsent", method="GET", url=url + "?page=2")
        r.check("Exactly one issue is found")
        result.status, result.issues = "ERROR", [Finding(status="ERROR", step="s1", reason=reason)]
    result.steps, result.started, result.ended = r.steps, at(10), at(10.4 if instance.row == 1 else 192)
    return result


def _batch(cases, titles):
    return Batch(
        cases=[Case(text=text, line=line) for line, text in enumerate(cases, 3)],
        background=f"Gitea runs at {SITE}.",
        rows=[Row(values={"title": title, "label": "smoke"}, line=line) for line, title in enumerate(titles, 2)],
        sources=[Source(path="titles.csv", sha256="ab" * 32, encoding="utf-8", separator=",", header_line=1)],
    )


CREATE = "Sign in as tester and create an issue titled ${title}. Its heading is ${title}, and the API answers 200."


def mixed_run(folder, picture=NOT_A_PICTURE, **more):
    """c1r1 and c1r3 pass, c1r2 fails, c2r1 passes with a warning, c2r2 times out and c2r3 never starts."""
    batch = _batch(
        [CREATE, "Searching for ${title} finds exactly one issue."], ["Login is slow", "R&D plan", "导出失败"]
    )
    instances = [
        create_issue(
            instance, Recorder(folder, picture), "R&amp;D plan" if instance.row == 2 else instance.params["title"]
        )
        if instance.case == 1
        else search(instance, Recorder(folder))
        for instance in batch.instances()
    ]
    return results_of(batch, instances, **more)


def large_run(folder, count, picture=lambda row: NOT_A_PICTURE):
    """Only the last instance fails."""
    batch = _batch([CREATE], [f"Issue {number}" for number in range(1, count + 1)])
    instances = [
        create_issue(
            instance,
            Recorder(folder, picture(instance.row)),
            "Other" if instance.row == count else instance.params["title"],
        )
        for instance in batch.instances()
    ]
    return results_of(batch, instances)


def run_saying(folder, text):
    """A run with that text in every field that a person, a model or a page can fill."""
    reason, r = Text.plain(text), Recorder(folder)
    addition = Addition(revision=1, source=text, after="s1", post_hoc=False)
    r.step("s1", text, why=text, reason=reason, origins=[text], addition=addition)
    r.act("type", text, (text, text), text=text, outcome=text)
    r.act("click", text, state="error", outcome=text, target={"css": text, "within": {"text": text}})
    r.capture("seen", "text", None, text, error=text, target={"css": text})
    r.check(text, "s1.seen", text, text + "!", r.capture("seen", "text", text, text, target={"text": text}))
    r.steps[0].calls[0].error = text
    source = Source(path=text, sha256="0" * 64, encoding="utf-8")
    batch = Batch(cases=[Case(text=text)], background=text, rows=[Row(values={"v": text}, line=2)], sources=[source])
    instance = InstanceResult(
        **dict(next(batch.instances())),
        name=text,
        approach=text,
        steps=r.steps,
        started=at(0),
        status="FAIL",
        issues=[Finding(status="FAIL", step="s1", reason=reason)],
    )
    return results_of(batch, [instance], command=text, settings={"note": text}, versions={"browser": text})
