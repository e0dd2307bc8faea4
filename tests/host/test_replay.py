"""Recording on the real host, and replaying and repairing in a conversation and with none."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from handrail.api import Suite, UserError
from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, define, planned, request, step, submit
from tests.host.harness import eventually, handrail
from tests.host.runs import Records, assert_is_the_example, copy_examples, plain_pytest, pytest_in, ref, start
from tests.host.test_no_false_pass import APPLICATION_FAULTS, CHECKS
from tests.host.test_runs import when
from tests.site import HOME, Reply

pytestmark = pytest.mark.usefixtures("run_settings")

OPEN = act("navigate", url="/")
STATUS = "The status is 200"


class Project:
    """A workspace with one case file."""

    def __init__(self, dsh):
        self.dsh, self.chat = dsh, dsh.chat()
        self.folder = self.chat.workspace
        self.file = self.folder / "cases.txt.replay.json"

    def write(self, *cases, rows=None):
        (self.folder / "cases.txt").write_text("\n".join(cases), encoding="utf-8")
        self.data = rows and "rows.csv"
        (self.folder / "rows.csv").write_text(rows or "", encoding="utf-8")

    def say(self, *replies):
        self.dsh.reply = self.dsh.reply or True
        line = "/test-data rows.csv --file cases.txt" if self.data else "/test-run cases.txt"
        return start(self.chat, line, *replies)

    def record(self, *replies):
        records = self.say(*replies)
        assert (records.refusals, set(records.statuses)) == ([], {"PASS"})
        return records

    def suite(self, replay="strict", **options):
        return Suite("cases.txt", self.data, replay=replay, workspace=self.folder, dsh_home=self.dsh.home, **options)

    def replay(self, replay="strict", workers=1, **options):
        self.outcome = self.suite(replay, **options).run(workers)
        return [one.status for one in self.outcome.instances()]

    @property
    def recordings(self):
        return json.loads(self.file.read_bytes())["cases"]

    @property
    def moves(self):
        return [move for one in self.recordings for step in one["steps"] for move in step["moves"]]


@pytest.fixture
def project(dsh, monkeypatch):
    """A host that this process starts for a repair gets the scripted model."""
    for name, value in dsh.env.items():
        monkeypatch.setenv(name, value)
    yield Project(dsh)
    dsh.model.completer = lambda _: None


def repairs_with(dsh, *lines):
    """The model offers the first element whose line matches. Returns the prompts that it gets."""
    prompts = []

    def answer(prompt):
        if "\nMove: " not in prompt:
            return None
        prompts.append(prompt)
        found = (one for line in lines for one in re.findall(rf"^ *(\d+) {line}", prompt, re.MULTILINE))
        return json.dumps(next(({"ref": int(number)} for number in found), {"gone": "It is not there."}))

    dsh.model.completer = answer
    return prompts


def get(path="/item"):
    return step("s1", bind(1, "r.status", 200), request("r", path))


def getting(*cases):
    return submit(*(case(name, planned("Get", STATUS)) for name in cases))


# Faults


def task_of(site, name):
    return f"Look at {site.origin} ({name}). {CHECKS[name][0]}."


def test_no_planted_fault_passes_in_a_replay_a_repair_or_an_export(dsh, project, site, run_settings, size):
    project.write(*(task_of(site, name) for name in CHECKS))
    plans = (case(f"c{n}", planned(f"Look ({name})", CHECKS[name][0])) for n, name in enumerate(CHECKS, 1))
    project.record(submit(*plans), *(step("s1", *calls) for _, calls in CHECKS.values()))
    recorded, healthy = project.file.read_bytes(), site.pages
    assert project.replay(audit=True, workers=2) == ["PASS"] * len(CHECKS)
    assert {check.audit for one in project.outcome.instances() for check in one.checks} == {"caught"}
    run_settings(checkSeconds=0.5)
    (project.folder / "test_it.py").write_text(project.suite().export(), encoding="utf-8")
    chosen = size("_c1_ or not (_c2_ or _c3_ or _c4_ or _c5_ or _c6_)", "test")
    assert f"{size(8, len(CHECKS))} passed" in (done := plain_pytest(project.folder, "-k", chosen)).stdout, done.stdout

    def plant(fault):
        site.pages = healthy | APPLICATION_FAULTS[fault][1]
        if isinstance(site.pages["/"], str):
            site.pages["/"] += "<footer><p>Welcome</p></footer>"

    async def statuses_with(faults):
        project.write(*(task_of(site, APPLICATION_FAULTS[fault][0]) for fault in faults))
        unattended, statuses = project.suite("repair").unattended(on_demand=True), {}
        for number, fault in enumerate(faults, 1):
            plant(fault)
            statuses[fault] = (await unattended.run_one(f"c{number}")).status
        await unattended.seal()
        return statuses

    # This model offers whatever shows the expected value, or else anything at all.
    prompts = repairs_with(dsh, '.*"Welcome"', r"\w")
    slow = [fault for fault in APPLICATION_FAULTS if "slow" in fault]
    prompt = [fault for fault in APPLICATION_FAULTS if fault not in slow]
    statuses = asyncio.run(statuses_with(prompt))
    run_settings(checkSeconds=0.5, loadSeconds=1)
    statuses |= asyncio.run(statuses_with(slow))
    assert statuses == {fault: status for fault, (_, _, status) in APPLICATION_FAULTS.items()}
    assert (bool(prompts), project.file.read_bytes()) == (True, recorded)

    for fault in size(["number as text"], prompt):
        plant(fault)
        chosen = f"_c{[*CHECKS].index(APPLICATION_FAULTS[fault][0]) + 1}_"
        assert "1 failed" in plain_pytest(project.folder, "-k", chosen).stdout, fault


# Redesigns

ORDER = """<main><h1>Shop</h1>
<form id=order method=post action=/cart>
<label>Note <input id=note name=note></label><button id=add>Add</button></form>"""
CART = "<main><h1>Cart</h1><form method=post action=/pay><button id=pay>Pay now</button></form>"
PAID = "<main><h1>Done</h1><p>Total: <b id=total>12</b></p>"


@pytest.fixture
def ordering(dsh, project, site):
    site.pages |= {"/": ORDER, "/cart": CART, "/pay": PAID}
    project.write(f"At {site.origin}, write the note hello, put it in the cart, then settle up. The total is 12.")
    model = dsh.model
    project.record(
        submit(case("c1", planned("Put it in the cart"), planned("Settle up", "The total is 12"))),
        [define("s1"), OPEN],
        lambda: [act("type", ref(model, "textbox"), text="hello"), act("click", ref(model, "button")), FINISH],
        lambda: [define("s2"), act("click", ref(model, "button"))],
        [bind(1, "total", 12), capture("total", "number", {"css": "#total"}), FINISH],
    )
    site.received.clear()
    return project


def test_new_ids_wrappers_and_places_need_no_repair(ordering, site):
    site.pages["/"] = """<div class=a><aside><a href=/>Help</a><button>Menu</button></aside><div><main>
        <form method=post action=/cart><div><button id=b7>Add</button></div>
        <div><span><label for=x1>Note</label></span><input id=x1 name=note></div></form><h1>Shop</h1>"""
    site.pages["/cart"] = CART.replace("<button id=pay>", "<div><div><button class=big>")
    assert (ordering.replay(), site.calls) == (["PASS"], ["GET /", "POST /cart", "POST /pay"])
    assert site.received[1].body == "note=hello"


def test_only_the_moved_element_is_repaired_and_no_write_is_repeated(dsh, ordering, site, page):
    site.pages["/cart"] = CART.replace("Pay now", "Check out")
    before, prompts = ordering.file.read_text(), repairs_with(dsh, 'button "Check out')
    assert (ordering.replay(), prompts, ordering.file.read_text()) == (["ERROR"], [], before)
    assert "Strict replay repairs nothing" in ordering.outcome.summary

    site.pages["/pay"] = PAID.replace("12", "13")
    assert (ordering.say().statuses, ordering.file.read_text()) == (["FAIL"], before)

    site.pages["/pay"], site.received[:], prompts[:] = PAID, [], []
    records = ordering.say()
    assert (records.statuses, site.calls) == (["PASS"], ["GET /", "POST /cart", "POST /pay"])
    assert (len(prompts), records.results["modelCalls"], records.script.requests) == (1, 1, 0)
    assert ordering.file.read_text() == before.replace("Pay now", "Check out")
    assert '+ target: {"role": "button", "name": "Check out"}' in ordering.chat.said.text
    page.goto((records.folder / "report.html").as_uri())
    assert ["Pay now" in page.inner_text("del"), "Check out" in page.inner_text("ins")] == [True, True]
    page.screenshot(path=records.folder / "repair.png")


def test_the_command_line_starts_a_host_only_for_the_repair(dsh, ordering, site):
    site.pages["/pay"] = "<main><h1>Done</h1><p>Total:</p><div class=sum>12</div>"
    prompts = repairs_with(dsh, r'.*"12"')
    done = dsh.cli("test", "cases.txt", cwd=ordering.folder)
    assert (done.returncode, done.stderr, len(prompts)) == (0, "", 1), done.stdout
    assert "12" not in json.dumps(ordering.moves[-1])
    assert ordering.replay() == ["PASS"]


def test_pytest_repairs_only_when_it_is_told_to(dsh, ordering, site):
    site.pages["/pay"] = "<main><h1>Done</h1><p>Total:</p><div class=sum>12</div>"
    prompts, env = repairs_with(dsh, r'.*"12"'), dsh.env | {"DSH_HOME": str(dsh.home)}
    for options, code, asked in (([], 1, 0), (["--handrail-repair"], 0, 1)):
        done = pytest_in(ordering.folder, "-p", "handrail.pytest_plugin", *options, env=env)
        assert (done.returncode, len(prompts)) == (code, asked), done.stdout


def test_an_action_never_falls_on_a_neighbour(dsh, project, site):
    def shelf(*items):
        rows = (
            f"<tr><td>{one}<td><form method=post action=/drop/{one}><button>Remove</button></form>" for one in items
        )
        return f"<table>{''.join(rows)}</table>"

    site.pages |= {"/": shelf("Tea", "Rice")} | {f"/drop/{one}": "<h1>Removed</h1>" for one in ("Tea", "Rice", "Salt")}
    project.write(f'At {site.origin}, remove ${{item}}. The heading is "Removed".', rows="item\nRice\n")
    project.record(
        submit(case("c1", planned("Remove ${item}", 'The heading is "Removed"'))),
        [define("s1"), OPEN],
        lambda: [act("click", ref(dsh.model, 'button "Remove'))],
        lambda: [bind(1, "it", "Removed"), capture("it", "text", ref(dsh.model, "h1")), FINISH],
    )
    assert [move["target"] for move in project.moves if "target" in move] == [
        {"role": "button", "name": "Remove", "beside": "${item}"},
        {"role": "h1"},
    ]
    (project.folder / "rows.csv").write_text("item\nRice\nSalt\n")
    site.pages["/"], site.received[:] = shelf("Rice", "Salt", "Tea"), []
    assert (project.replay(), site.calls[1::2]) == (["PASS"] * 2, ["POST /drop/Rice", "POST /drop/Salt"])

    (project.folder / "rows.csv").write_text('item\nRice\n""\n')
    site.pages["/"], site.received[:] = shelf("Tea"), []
    prompts = repairs_with(dsh, 'button "Remove')
    assert (project.say().statuses, site.calls, bool(prompts)) == (["ERROR"] * 2, ["GET /"] * 2, True)


def test_a_value_is_followed_from_a_table_into_a_list_but_not_into_another_row(dsh, project, site):
    site.pages["/"] = "<table><tr><td>Ulysses<td>Monday<tr><td>Emma<td>Friday</table>"
    check = 'Its day is "Friday"'
    project.write(f"At {site.origin}, find Emma. {check}.")
    project.record(
        submit(case("c1", planned("Find Emma", check))),
        [define("s1"), OPEN],
        lambda: [bind(1, "it", "Friday"), capture("it", "text", ref(dsh.model, 'cell "Friday')), FINISH],
    )
    repairs_with(dsh, '.*"Friday"')
    for ulysses, emma, status in (("Friday", "Monday", "ERROR"), ("Monday", "Friday", "PASS")):
        site.pages["/"] = f"<ul><li><h3>Ulysses</h3><time>{ulysses}</time><li><h3>Emma</h3><time>{emma}</time></ul>"
        assert project.say().statuses == [status]
    assert project.moves[-1]["target"]["beside"] == "Emma"


@pytest.mark.parametrize(("action", "doubts"), [("Save the note ${note}", 0), ("Save, and see that it is ${note}", 1)])
def test_a_column_that_a_step_enters_is_not_taken_for_an_expectation(project, site, action, doubts):
    project.write(f"Save at {site.origin}, where the note is ${{note}}. {STATUS}.", rows="note\nhello\n")
    records = project.say(*[submit(case("c1", planned(action, STATUS)))] * (doubts + 1), get("/item?note=hello"))
    assert (records.statuses, len(records.refusals)) == (["PASS"], doubts)


def test_a_pop_up_that_nothing_opened_is_not_mandatory(project, site):
    pop_up = "<dialog id=d><button onclick=d.close()>No thanks</button></dialog><script>d.showModal()</script>"
    site.pages["/"] = HOME + pop_up
    check, (_, *looking) = CHECKS["greeting"]
    project.write(f"Open {site.origin}. {check}.")
    closing = act("click", {"text": "No thanks"})
    project.record(submit(case("c1", planned("Open", check))), step("s1", OPEN, closing, *looking))
    for page, operations in ((HOME + pop_up, 2), (HOME, 1)):
        site.pages["/"] = page
        assert project.replay() == ["PASS"]
        assert len(next(project.outcome.instances()).steps[0].operations) == operations


def test_a_locator_never_holds_the_value_that_it_checks(dsh, project, site):
    pages = {
        "h2": "<h2>News</h2><h2 id=welcome class=welcome>Welcome</h2>",
        "link": "<p>Hi</p><div><a href=/ title=Welcome data-testid=welcome>Welcome</a></div><a href=/>Out</a>",
        "cell": "<table><tr><th>Name<td>Ann<tr><th>Greeting<td>Welcome</table>",
        "paragraph": "<iframe srcdoc='<p>Hi</p><p>Welcome</p>'></iframe>",
    }
    site.pages |= {f"/{role}": html for role, html in pages.items()}
    check = CHECKS["greeting"][0]
    project.write(*(f"Open {site.origin}/{role}. {check}." for role in pages))

    def replies(role):
        yield [define("s1"), act("navigate", url=f"/{role}")]
        yield lambda: [bind(1, "it", "Welcome"), capture("it", "text", ref(dsh.model, f'{role} "Welcome')), FINISH]

    plans = (case(f"c{n}", planned("Open", check)) for n in (1, 2, 3, 4))
    project.record(submit(*plans), *(reply for role in pages for reply in replies(role)))
    assert "welcome" not in json.dumps([move.get("target") for move in project.moves]).lower()
    site.pages = {f"/{role}": re.sub("(?i)welcome", "Goodbye", html) for role, html in pages.items()}
    prompts = repairs_with(dsh, ".")
    results = [(one["status"], one["steps"][0]["checks"][0]["actual"]) for one in project.say().results["instances"]]
    assert (results, prompts) == ([("FAIL", "Goodbye")] * 4, [])


# Cases, rows and conversations


def test_editing_a_case_sends_only_that_case_to_the_model(project, site):
    def cases(second):
        return [
            f"Get {site.origin}/{path} with the password pass{n}word. {STATUS}."
            for n, path in enumerate(["a", second, "c"])
        ]

    def sending(path, secret):
        return step("s1", bind(1, "r.status", 200), request("r", path, auth={"token": f"${{secret:{secret}}}"}))

    site.pages |= {f"/{name}": {} for name in "abcd"}
    project.write(*cases("b"))
    project.record(getting("c1", "c2", "c3"), sending("/a", 1), sending("/b", 2), sending("/c", 3))
    first, _, third = project.recordings

    # The last case's password now has another number.
    edited = cases("d")
    edited[1] = edited[1].replace(" with the password pass1word", "")
    project.write(*edited)
    site.received.clear()
    assert project.replay() == ["PASS", "BLOCKED", "PASS"]
    site.received.clear()
    records = project.record(getting("c2"), get("/d"))
    assert [(one.path, one.headers.get("authorization")) for one in site.received] == [
        ("/a", "Bearer pass0word"),
        ("/d", None),
        ("/c", "Bearer pass2word"),
    ]
    assert (records.results["modelCalls"], records.results["totals"]["replayed"]) == (2, 2)
    assert (project.recordings[::2], "/d." in project.recordings[1]["case"]) == ([first, third], True)
    assert not re.search(r"pass\dword", project.file.read_text())


def test_one_recording_serves_all_rows_and_a_row_with_another_path_has_its_own(dsh, project, site):
    site.pages |= {"/find": lambda asked: {"q": asked.path}, "/all": {}}
    task = f"Search {site.origin} for ${{word}}, one result a page, on page ${{page}}. {STATUS}."
    project.write(task, rows="word,page\ntea,1\nR&D,2\n*,3\n")
    paths = ["/find?q=tea&limit=1&page=1", "/find?q=R%26D&limit=1&page=2", "/all?page=3"]
    project.record(submit(case("c1", planned("Search for ${word} on page ${page}", STATUS))), *map(get, paths))
    assert [one.get("when") for one in project.recordings] == [None, [{"word": "*", "page": "3"}]]

    project.write(task, rows="page,word\n3,*\n1,tea\n7,绿茶 #1\n")
    site.received.clear()
    dsh.questions.clear()
    records = project.say()
    assert [one.path for one in site.received] == [
        paths[2],
        paths[0],
        "/find?q=%E7%BB%BF%E8%8C%B6%20%231&limit=1&page=7",
    ]
    assert (records.statuses, records.script.requests, len(dsh.questions)) == (["PASS"] * 3, 0, 1)
    assert "all 3 PASS" in project.chat.said.text or "3 个实例全部 PASS" in project.chat.said.text


def test_a_value_that_decided_the_path_is_not_forced_on_other_rows(project, site):
    site.pages |= {"/on": {}, "/off": {}}
    task = f"At {site.origin}, switch the light to ${{state}}. {STATUS}."
    project.write(task, rows="state\nbright\n")
    project.record(submit(case("c1", planned("Switch to ${state}", STATUS))), get("/on"))
    project.write(task, rows="state\nbright\ndark\n")
    assert project.replay() == ["PASS", "BLOCKED"]
    project.record(submit(case("c1", planned("Switch to ${state}", STATUS))), get("/off"))
    site.received.clear()
    assert (project.replay(), site.calls) == (["PASS"] * 2, ["GET /on", "GET /off"])


def test_a_typed_task_is_recorded_beside_its_data_and_its_review_still_counts(dsh, project, site):
    (project.folder / "d.csv").write_text("path\nitem\n")
    line, plan = (
        f"/test-data d.csv GET {site.origin}/${{path}}. {STATUS}.",
        submit(case("c1", planned("Get ${path}", STATUS))),
    )
    dsh.reply = True
    start(project.chat, line, plan, get())
    assert (project.folder / "d.csv.replay.json").exists()
    site.received.clear()
    dsh.reply = False
    assert (start(project.chat, line).statuses, site.calls) == (["CANCELLED"], [])

    answers = iter(["Ask twice.", True])
    dsh.reply = lambda: next(answers)
    records = start(project.chat, line, plan, step("s1", request("first", "/"), *get()[1:-1]))
    assert (records.statuses, site.calls) == (["PASS"], ["GET /", "GET /item"])
    assert "Not recorded: it rests on what you said" in project.chat.said.text


def test_an_id_that_the_model_copied_is_read_afresh_or_not_recorded(project, site):
    ids = iter(range(41, 99))
    site.pages |= {"POST /new": lambda _: {"id": next(ids)}, "POST /vague": {}} | {f"/item/{n}": {} for n in range(99)}
    project.write(*(f"POST {site.origin}/{path}. {STATUS}. Then delete it." for path in ("new", "vague")))
    project.record(
        submit(*(case(name, planned("Make", STATUS), cleanup=[planned("Delete")]) for name in ("c1", "c2"))),
        *(
            step("s1", bind(1, "r.status", 200), request("r", path, "POST")) + step("z1", request("d", gone, "DELETE"))
            for path, gone in (("/new", "/item/41"), ("/vague", "/item/77"))
        ),
    )
    assert "Not recorded: the model copied the id 77" in project.chat.said.text
    site.received.clear()
    assert (project.replay(), site.calls) == (["PASS", "BLOCKED"], ["POST /new", "DELETE /item/42"])


def test_no_replay_file_holds_a_secret(dsh, project, site):
    site.pages["/"] = (
        "<form method=post action=/in><input type=password name=p aria-label=Word><button>Go</button></form>"
    )
    site.pages["/in"] = "<h1>Hello</h1>"
    check = 'The heading is "Hello"'
    ways = {
        "with the password ${secret:DEEPSEEK_BASE_URL}": "${secret:DEEPSEEK_BASE_URL}",
        "with the password Zq7&w0rd": "${secret:1}",
        "with a wrong one": "Invented9!",
        "as tester / hunterhunter": "hunterhunter",
    }
    project.write(*(f"At {site.origin}, sign in {way}. {check}." for way in ways))
    looking = [act("click", {"text": "Go"}), bind(1, "it", "Hello"), capture("it", "text", {"role": "h1"})]
    project.record(
        submit(*(case(f"c{n}", planned("Sign in", check)) for n in (1, 2, 3, 4))),
        *(step("s1", OPEN, act("type", {"css": "input"}, text=text), *looking) for text in ways.values()),
    )
    assert "Write that as ${secret:NAME}" in project.chat.said.text
    written = project.file.read_text() + project.suite(only=["c1", "c2", "c3"]).export()
    assert not [one for one in (dsh.env["DEEPSEEK_BASE_URL"], "w0rd", "Invented", "hunter") if one in written]
    site.received.clear()
    assert project.replay() == ["PASS", "PASS", "PASS", "BLOCKED"]
    sent = [one.body for one in site.received if one.method == "POST"]
    assert (sent[1], bool(re.fullmatch(r"p=[A-Z][a-z]{7}\d(%..|.)", sent[2]))) == ("p=Zq7%26w0rd", True)


def test_an_added_check_is_replayed_too(project, site):
    project.write(f"Get {site.origin}/item. {STATUS}. Also, the stock is 3.")
    more = {"instances": ["c1"], "required": True, "post_hoc": False, "after": "s1"}
    adding = Call("test_propose_checkpoint", {"check": "The stock is 3", "source": "the stock is 3", **more})
    plan = submit(case("c1", planned("Get the item with its stock of 3", STATUS)))
    records = project.say(plan, plan, [*get()[:-1], adding, FINISH], step("x1", bind(1, "s1.r.body.stock", 3)))
    site.pages["/item"] = {"stock": 4}
    assert (records.statuses, project.replay()) == (["PASS"], ["FAIL"])


@pytest.mark.parametrize("is_mixed", [False, True])
def test_stop_during_a_replay_runs_the_clean_up(dsh, project, site, run_settings, is_mixed):
    site.pages |= {"/make": {}, "/slow": {}}
    task = f"POST {site.origin}/make, then get /slow. {STATUS}. Clean up."
    project.write(task)
    making = step("s1", request("m", "/make", "POST"), *get("/slow")[1:-1])
    plan = submit(case("c1", planned("Make", STATUS), cleanup=[planned("Delete")]))
    project.record(plan, making + step("z1", request("d", "/item", "DELETE")))
    run_settings(graceSeconds=0.3)
    project.write(task, f"Get {site.origin}/item. {STATUS}." if is_mixed else task)
    site.pages["/slow"], site.received[:] = Reply({}, delay=60), []
    if is_mixed:
        when(lambda: "GET /slow" in site.calls, lambda: dsh.wait(dsh.driver.stop(project.chat.session)))
        records = project.say(getting("c2"), get())
    else:
        command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--dsh-home", dsh.home]
        with subprocess.Popen(command, cwd=project.folder) as process:
            eventually(lambda: "GET /slow" in site.calls)
            process.terminate()
            assert process.wait(60) == 3
        records = Records.latest(project.folder)
    assert (records.statuses, site.calls) == (["CANCELLED"] * 2, ["POST /make", "GET /slow", "DELETE /item"])


def test_workers_share_recorded_and_new_cases_and_a_stored_secret_needs_no_model(dsh, project, site, monkeypatch):
    task = f"Get {site.origin}/item with the token ${{secret:DEEPSEEK_API_KEY}}. {STATUS}."
    project.write(task)
    project.record(getting("c1"), get())
    project.write(task, task, f"Get {site.origin}. {STATUS}.", task)
    dsh.model.untagged = dsh.model.script(getting("c3"), get("/"))
    assert (project.replay("repair", workers=2), project.outcome.totals["replayed"]) == (["PASS"] * 4, 3)

    monkeypatch.delenv("DEEPSEEK_API_KEY")
    with pytest.raises(UserError, match="DEEPSEEK_API_KEY has no value"):
        project.replay()
    (stored := dsh.home / ".env").write_text("DEEPSEEK_API_KEY=scripted\n")
    try:
        assert (project.replay("repair", workers=2), project.outcome.model_calls) == (["PASS"] * 4, 0)
    finally:
        stored.unlink()


def test_recording_afresh_replaces_the_old_path(dsh, project, site, run_settings):
    project.write(f"Get something from {site.origin}. {STATUS}.")
    project.record(getting("c1"), get("/item"))
    run_settings(replay="record")
    project.record(getting("c1"), get("/"))
    assert [move["request"]["url"] for move in project.moves if "request" in move] == ["/"]


# The example


def test_the_shop_example_is_a_real_recording_and_replays_with_no_key(dsh, project, run_settings):
    examples, usual = Path(__file__).parents[2] / "examples/shop", "http://127.0.0.1:8123"
    command = "test", "orders.md", "--data", "orders.csv"

    def shop(*args):
        return subprocess.Popen(
            [sys.executable, examples / "app.py", "--port", "0", *args], stdout=subprocess.PIPE, text=True
        )

    def ordering(tea, packs, total):
        model = dsh.model
        return [
            [define("s1"), OPEN],
            lambda: [
                act("select", ref(model, "combobox"), options=[tea], description=f"Choose {tea}"),
                act("type", ref(model, "spinbutton"), text=packs, description="Enter the packs"),
                act("click", ref(model, "button"), description="Order"),
            ],
            lambda: [
                *(bind(1, "heading", "Thank you"), capture("heading", "text", ref(model, "h1"))),
                *(bind(2, "total", total), capture("total", "number", {"css": "#total"}), FINISH),
            ],
        ]

    run_settings(checkSeconds=0.3)
    with shop() as good, shop("--bug") as bad:
        try:
            origin, other = (one.stdout.readline().split()[-1] for one in (good, bad))
            copy_examples(examples, project.folder, usual, origin, recordings=False)
            dsh.reply = True
            (project.folder / "orders.csv").write_text("tea,packs,price,total\nSencha,2,6,12\n")
            records = start(
                project.chat,
                "/test-data orders.csv --file orders.md",
                submit(
                    case(
                        "c1",
                        planned(
                            "Order ${packs} packs of ${tea}", 'The heading is "Thank you"', "The total is ${total}"
                        ),
                    ),
                    case("c2", planned("Ask for the price of ${tea}", STATUS, "The price is ${price}")),
                ),
                *ordering("Sencha", "2", 12),
                step("s1", bind(1, "r.status", 200), bind(2, "r.body.price", 6), request("r", "/api/price?tea=Sencha")),
            )
            assert (records.refusals, records.statuses) == ([], ["PASS"] * 2)
            assert_is_the_example(project.folder / "orders.md.replay.json", examples, usual, origin)
            for address, code, words in ((origin, 0, "all 6 PASS"), (other, 1, "(actual 13; eq 12)")):
                copy_examples(examples, project.folder, usual, address)
                done = handrail(*command, "--dsh-home", dsh.home, cwd=project.folder, env={"DEEPSEEK_API_KEY": ""})
                assert (done.returncode, words in done.stdout, "Model calls: 0" in done.stdout) == (code, True, True)
        finally:
            good.terminate()
            bad.terminate()
