"""Recordings meet a changed application: a fault never passes, and a redesign is followed or repaired."""

import asyncio
import json
import re

import pytest

from handrail.rehearsal.model import agreeing
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, claim, define, planned, step, submit
from tests.host.replay.project import OPEN, repairs_with
from tests.host.runs import AT_ONCE, plain_pytest, pytest_in, ref
from tests.host.test_no_false_pass import APPLICATION_FAULTS, CHECKS
from tests.site import HOME


@pytest.fixture(autouse=True)
def _elements_are_missed_at_once(run_settings):
    """A repair begins only when the wait for the recorded element has run out."""
    run_settings(checkSeconds=AT_ONCE)


def task_of(site, name):
    return f"Look at {site.origin} ({name}). {CHECKS[name][0]}."


@pytest.mark.long
def test_no_planted_fault_passes_in_a_replay_a_repair_or_an_export(dsh, project, site, run_settings, size):
    project.write(*(task_of(site, name) for name in CHECKS))
    plans = (case(f"c{n}", planned(f"Look ({name})", CHECKS[name][0])) for n, name in enumerate(CHECKS, 1))
    project.record(submit(*plans), *(step("s1", *calls) for _, calls in CHECKS.values()))
    recorded, healthy = project.file.read_bytes(), site.pages
    assert project.replay(audit=True, workers=2) == ["PASS"] * len(CHECKS)
    assert {check.audit for instance in project.outcome.instances() for check in instance.checks} == {"caught"}
    (project.folder / "test_it.py").write_text(project.suite().export(), encoding="utf-8")
    chosen = size("_c1_ or not (_c2_ or _c3_ or _c4_ or _c5_ or _c6_)", "test")
    assert (done := plain_pytest(project.folder, "-k", chosen)).returncode == 0, done.stdout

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
    dsh.model.reader = lambda question: agreeing(question, {"repair": "That is another element."})
    slow = [fault for fault in APPLICATION_FAULTS if "slow" in fault]
    prompt = [fault for fault in APPLICATION_FAULTS if fault not in slow]
    statuses = asyncio.run(statuses_with(prompt))
    run_settings(checkSeconds=AT_ONCE, loadSeconds=AT_ONCE)
    statuses |= asyncio.run(statuses_with(slow))
    assert statuses == {fault: status for fault, (_, _, status) in APPLICATION_FAULTS.items()}
    assert (bool(prompts), project.file.read_bytes()) == (True, recorded)

    for fault in size(["number as text"], prompt):
        plant(fault)
        chosen = f"_c{[*CHECKS].index(APPLICATION_FAULTS[fault][0]) + 1}_"
        assert "1 failed" in plain_pytest(project.folder, "-k", chosen).stdout, fault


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
        submit(case("c1", planned("Put it in the cart"), planned("Settle up", claim("The total is 12", 12)))),
        [define("s1"), OPEN],
        lambda: [act("type", ref(model, "textbox"), text="hello"), act("click", ref(model, "button")), FINISH],
        lambda: [define("s2"), act("click", ref(model, "button"))],
        [bind(1, "total"), capture("total", "number", {"css": "#total"}), FINISH],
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
    assert (len(prompts), records.results["modelCalls"], records.script.requests) == (1, 2, 0)
    assert ordering.file.read_text() == before.replace("Pay now", "Check out")
    assert '+ target: {"role": "button", "name": "Check out"}' in ordering.chat.said.text
    page.goto((records.folder / "report.html").as_uri())
    assert ["Pay now" in page.inner_text("del"), "Check out" in page.inner_text("ins")] == [True, True]


def test_the_command_line_starts_a_host_only_for_the_repair(dsh, ordering, site):
    site.pages["/pay"] = "<main><h1>Done</h1><p>Total:</p><div class=sum>12</div>"
    prompts = repairs_with(dsh, r'.*"12"')
    done = dsh.cli("test", "cases.txt", cwd=ordering.folder)
    assert (done.returncode, done.stderr, len(prompts)) == (0, "", 1), done.stdout
    assert "12" not in json.dumps(ordering.moves[-1])
    assert ordering.replay() == ["PASS"]


@pytest.mark.long
def test_pytest_repairs_only_when_it_is_told_to(dsh, ordering, site):
    site.pages["/pay"] = "<main><h1>Done</h1><p>Total:</p><div class=sum>12</div>"
    prompts, env = repairs_with(dsh, r'.*"12"'), dsh.env | {"DSH_HOME": str(dsh.home)}
    for options, code, asked in (([], 1, 0), (["--handrail-repair"], 0, 1)):
        done = pytest_in(ordering.folder, "-p", "handrail.pytest_plugin", *options, env=env)
        assert (done.returncode, len(prompts)) == (code, asked), done.stdout


def test_an_action_never_falls_on_a_neighbour(dsh, project, site):
    def shelf(*items):
        rows = (
            f"<tr><td>{item}<td><form method=post action=/drop/{item}><button>Remove</button></form>" for item in items
        )
        return f"<table>{''.join(rows)}</table>"

    site.pages |= {"/": shelf("Tea", "Rice")} | {
        f"/drop/{name}": "<h1>Removed</h1>" for name in ("Tea", "Rice", "Salt")
    }
    project.write(f'At {site.origin}, remove ${{item}}. The heading is "Removed".', rows="item\nRice\n")
    project.record(
        submit(case("c1", planned("Remove ${item}", claim('The heading is "Removed"', "Removed")))),
        [define("s1"), OPEN],
        lambda: [act("click", ref(dsh.model, 'button "Remove'))],
        lambda: [bind(1, "it"), capture("it", "text", ref(dsh.model, "h1")), FINISH],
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


def test_a_number_that_is_not_on_the_page_is_refused_and_the_model_asked_again(dsh, ordering, site):
    site.pages["/cart"] = CART.replace("Pay now", "Check out")
    repairs_with(dsh, 'button "Check out')
    right = dsh.model.completer
    dsh.model.completer = lambda prompt: right(prompt) and (right(prompt) if "refused" in prompt else '{"ref": 99}')
    records = ordering.say()
    assert (records.statuses, records.results["modelCalls"]) == (["PASS"], 3)


def test_one_repair_serves_every_row_of_a_page_that_is_drawn_late(dsh, project, site, run_settings):
    site.pages["/"] = "<p id=old>Tea"
    check = claim('The drink is "Tea"', "Tea")
    project.write(f"Open {site.origin}/?n=${{n}}. {check}.", rows="n\n1\n")
    calls = act("navigate", url="/?n=1"), bind(1, "it"), capture("it", "text", {"css": "#old"})
    project.record(submit(case("c1", planned("Open page ${n}", check))), step("s1", *calls))
    run_settings(checkSeconds=1)
    # The page's timer is due before the wait runs out, so the page runs it before it answers the next look.
    site.pages["/"] = "<p id=late></p><script>setTimeout(() => (late.innerText = 'Tea'), 500)</script>"
    (project.folder / "rows.csv").write_text("n\n1\n2\n")
    prompts = repairs_with(dsh, '.*"Tea"')
    assert (project.say().statuses, len(prompts)) == (["PASS"] * 2, 1)


def test_a_value_is_followed_from_a_table_into_a_list_but_not_into_another_row(dsh, project, site):
    site.pages["/"] = "<table><tr><td>Ulysses<td>Monday<tr><td>Emma<td>Friday</table>"
    check = claim('Its day is "Friday"', "Friday")
    project.write(f"At {site.origin}, find Emma. {check}.")
    project.record(
        submit(case("c1", planned("Find Emma", check))),
        [define("s1"), OPEN],
        lambda: [bind(1, "it"), capture("it", "text", ref(dsh.model, 'cell "Friday')), FINISH],
    )
    repairs_with(dsh, '.*"Friday"')
    for ulysses, emma, status in (("Friday", "Monday", "ERROR"), ("Monday", "Friday", "PASS")):
        site.pages["/"] = f"<ul><li><h3>Ulysses</h3><time>{ulysses}</time><li><h3>Emma</h3><time>{emma}</time></ul>"
        assert project.say().statuses == [status]
    assert project.moves[-1]["target"]["beside"] == "Emma"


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
        yield lambda: [bind(1, "it"), capture("it", "text", ref(dsh.model, f'{role} "Welcome')), FINISH]

    plans = (case(f"c{n}", planned("Open", check)) for n in (1, 2, 3, 4))
    project.record(submit(*plans), *(reply for role in pages for reply in replies(role)))
    assert "welcome" not in json.dumps([move.get("target") for move in project.moves]).lower()
    site.pages = {f"/{role}": re.sub("(?i)welcome", "Goodbye", html) for role, html in pages.items()}
    prompts = repairs_with(dsh, ".")
    results = [
        (instance["status"], instance["steps"][0]["checks"][0]["actual"])
        for instance in project.say().results["instances"]
    ]
    assert (results, prompts) == ([("FAIL", "Goodbye")] * 4, [])
