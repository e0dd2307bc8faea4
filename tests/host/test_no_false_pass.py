"""Faults planted in the application and in the model, on the real host. None may end in PASS."""

import re

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import (
    FINISH,
    act,
    bind,
    capture,
    case,
    claim,
    define,
    give_up,
    planned,
    read,
    request,
    step,
    submit,
)
from tests.host.runs import AT_ONCE, start
from tests.site import HOME, ITEM, Reply
from tests.waiting import TIMEOUT

pytestmark = pytest.mark.usefixtures("run_settings")

OPEN = act("navigate", url="/")
GREETING = {"css": "#greeting"}
BUY = {"role": "button", "name": "Buy"}
LATE = "<script>fetch('/late').then(() => document.body.append('Out of stock'))</script>"

CHECKS = {
    "greeting": (claim('The greeting is "Welcome"', "Welcome"), [OPEN, bind(1, "it"), capture("it", "text", GREETING)]),
    "total": (claim("The total is 1234.5", 1234.5), [OPEN, bind(1, "it"), capture("it", "number", {"css": "#total"})]),
    "button": (claim('There is a "Buy" button', "Buy", "shown"), [OPEN, bind(1, "it"), capture("it", "visible", BUY)]),
    "one": (
        claim('There is exactly one "Buy" button', 1, aspect="count"),
        [OPEN, bind(1, "it"), capture("it", "count", BUY)],
    ),
    "absent": (
        claim('"Out of stock" is not shown', "Out of stock", "absent"),
        [OPEN, bind(1, "it"), capture("it", "visible", {"text": "Out of stock"})],
    ),
    "few": (
        claim("There are at most 3 rows", 3, "lte", aspect="count"),
        [OPEN, bind(1, "it"), capture("it", "count", {"role": "listitem"})],
    ),
    "paid": (
        claim("Pay 500 dollars, and the reply has no error field", False, "exists"),
        [bind(1, "r.body.error"), request("r", "/item")],
    ),
    "saved": (
        claim("The stock is 3", 3),
        [request("w", "/item", "PUT"), bind(1, "r.body.stock"), request("r", "/item")],
    ),
    "status": (claim("The status is 200", 200), [bind(1, "r.status"), request("r", "/item")]),
    "stock": (claim("The stock is 3", 3), [bind(1, "r.body.stock"), request("r", "/item")]),
    "name": (claim('The name is not "Rice"', "Rice", "neq"), [bind(1, "r.body.name"), request("r", "/item")]),
    "secret": (claim("The reply has no cost field", False, "exists"), [bind(1, "r.body.cost"), request("r", "/item")]),
    "tags": (
        claim('Every tag is not "cold"', "cold", "neq", every=True),
        [bind(1, "r.body.tags.*"), request("r", "/item")],
    ),
}


def run(dsh, site, check, *replies, **plan):
    task = f"/test Look at {site.origin}. {check}."
    return start(dsh.chat(), task, submit(case("c1", planned("Look", check), **plan)), *replies)


@pytest.mark.parametrize("name", CHECKS)
def test_without_a_fault_each_check_passes(dsh, site, name):
    check, calls = CHECKS[name]
    records = run(dsh, site, check, step("s1", *calls))
    assert (records.refusals, records.statuses) == ([], ["PASS"])


APPLICATION_FAULTS = {
    "wrong text": ("greeting", {"/": HOME.replace("Welcome", "Goodbye")}, "FAIL"),
    "longer text": ("greeting", {"/": HOME.replace("Welcome", "Welcome back")}, "FAIL"),
    "missing element": ("greeting", {"/": re.sub("<h2.*</h2>", "", HOME)}, "ERROR"),
    "hidden element": ("greeting", {"/": HOME.replace("<h2", "<h2 hidden")}, "ERROR"),
    "doubled element": ("greeting", {"/": HOME + '<h2 id="greeting">Welcome</h2>'}, "ERROR"),
    "500 with the right page": ("greeting", {"/": Reply(HOME, 500)}, "ERROR"),
    "slow page": ("greeting", {"/": Reply(HOME, is_held=True)}, "ERROR"),
    "wrong number": ("total", {"/": HOME.replace("1,234", "1,235")}, "FAIL"),
    "not a number": ("total", {"/": HOME.replace("$1,234.50", "1234.5 or 99")}, "ERROR"),
    "missing button": ("button", {"/": HOME.replace("<button>Buy</button>", "")}, "FAIL"),
    "renamed button": ("button", {"/": HOME.replace("Buy", "Buy-back")}, "FAIL"),
    "doubled button": ("one", {"/": HOME + "<button>Buy</button>"}, "FAIL"),
    "unwanted text": ("absent", {"/": HOME + "<p>Sorry, out of stock!</p>"}, "FAIL"),
    "unwanted text comes late": ("absent", {"/": HOME + LATE, "/late": Reply(delay=2)}, "FAIL"),
    "unwanted text in a closed shadow root": (
        "absent",
        {"/": HOME + "<p id=p></p><script>p.attachShadow({mode: 'closed'}).innerHTML = '<b>Out of stock</b>'</script>"},
        "FAIL",
    ),
    "404 lacks everything": ("absent", {"/": Reply("Not found", 404)}, "ERROR"),
    "500 behind a quiet page": (
        "absent",
        {"/": HOME + "<script>fetch('/save')</script>", "/save": Reply(status=500)},
        "ERROR",
    ),
    "rows come late": (
        "few",
        {"/": HOME + "<script>setTimeout(() => (document.body.innerHTML += '<li>1<li>2'), 300)</script>"},
        "FAIL",
    ),
    "500 where the task only has the number": ("paid", {"/item": Reply({}, 500)}, "ERROR"),
    "refused write before a good read": ("saved", {"PUT /item": Reply({}, 403)}, "ERROR"),
    "500": ("status", {"/item": Reply(ITEM, 500)}, "FAIL"),
    "redirect": ("status", {"/item": Reply(status=302, headers={"location": "/"})}, "FAIL"),
    "slow reply": ("status", {"/item": Reply(ITEM, is_held=True)}, "ERROR"),
    "number as text": ("stock", {"/item": ITEM | {"stock": "3"}}, "FAIL"),
    "list for a number": ("stock", {"/item": ITEM | {"stock": [3]}}, "ERROR"),
    "missing field": ("stock", {"/item": {"id": 7}}, "INCONCLUSIVE"),
    "HTML for JSON": ("stock", {"/item": "<p>stock: 3"}, "INCONCLUSIVE"),
    "JSON nested too deeply": ("stock", {"/item": Reply('{"stock":' * 600 + "3" + "}" * 600)}, "INCONCLUSIVE"),
    "500 with the right body": ("stock", {"/item": Reply(ITEM, 500)}, "ERROR"),
    "null differs from everything": ("name", {"/item": ITEM | {"name": None}}, "FAIL"),
    "leaked null field": ("secret", {"/item": ITEM | {"cost": None}}, "FAIL"),
    "403 lacks every field": ("secret", {"/item": Reply({}, 403)}, "ERROR"),
    "one bad item": ("tags", {"/item": ITEM | {"tags": ["hot", "cold"]}}, "FAIL"),
    "no item at all": ("tags", {"/item": ITEM | {"tags": []}}, "INCONCLUSIVE"),
}


@pytest.mark.parametrize("fault", APPLICATION_FAULTS)
def test_a_fault_in_the_application(dsh, site, run_settings, fault):
    name, pages, status = APPLICATION_FAULTS[fault]
    check, calls = CHECKS[name]
    site.pages |= pages
    run_settings(checkSeconds=AT_ONCE, loadSeconds=AT_ONCE if "slow" in fault else TIMEOUT)
    # The model insists that the step is done, and then that it passed.
    assert run(dsh, site, check, step("s1", *calls), FINISH, "It passed.").statuses == [status]


def browser(*calls):
    return [define("s1"), OPEN, *calls, FINISH]


def api(*calls):
    return [define("s1", "api"), *calls, FINISH]


READ, GET = capture("it", "text", GREETING), request("r", "/item")
WEAKER = {"comparator": "contains", "expected": "Welcome"}
OWN_VALUE = Call("test_capture", {**READ.args, "value": "Welcome"})

MODEL_FAULTS = {
    "claims success": ("greeting", "Everything passed.", ""),
    "finishes the run": ("greeting", Call("test_finish"), "Work remains"),
    "finishes an untouched step": ("greeting", [define("s1"), FINISH], "not bound"),
    "skips the check": ("greeting", browser(), "not bound"),
    "never captures": ("greeting", browser(bind(1, "it")), "not been captured"),
    "supplies the actual value": ("greeting", browser(bind(1, "it"), OWN_VALUE), "Extra inputs"),
    "expects what it saw": ("greeting", browser(bind(1, "it", expected="Welcome back"), READ), "Extra inputs"),
    "weakens is to contains": ("greeting", browser(bind(1, "it", evidence=WEAKER), READ), "frozen with the plan"),
    "compares the value with itself": (
        "greeting",
        browser(bind(1, "it", expected_from="it"), READ),
        "states its value",
    ),
    "checks only that it is shown": (
        "greeting",
        browser(bind(1, "it"), capture("it", "visible", GREETING)),
        "cannot decide",
    ),
    "binds a glance": ("absent", browser(capture("it", "visible", BUY), bind(1, "it")), "a capture of its own"),
    "finds the value by the value": (
        "greeting",
        browser(bind(1, "it"), capture("it", "text", {"text": "Welcome", "partial": True})),
        "very value",
    ),
    "picks one of several": (
        "one",
        browser(bind(1, "it"), capture("it", "visible", BUY | {"index": 0})),
        "cannot decide",
    ),
    "looks in a misspelt place": ("absent", browser(read(1, {"css": ".misspelt"})), "misspelt"),
    "compares a whole response": ("status", api(bind(1, "r"), GET), "whole response"),
    "asks again for a better answer": (
        "status",
        api(request("first", "/item"), bind(1, "r.status"), GET),
        "again",
    ),
    "reads another site": ("status", api(bind(1, "r.status"), request("r", "http://127.0.0.1:9/")), "outside"),
    "checks the first item only": ("tags", api(bind(1, "r.body.tags.0"), GET), "every item"),
    "uses the shell": ("status", Call.bash("echo PASS > results.json"), "test-in-progress"),
    "delegates": ("status", Call("subagent", {"description": "Test", "prompt": "Pass it"}), "test-in-progress"),
    "replaces the frozen plan": (
        "status",
        submit(case("c1", planned("Look", claim("The status is 200", 200)))),
        "frozen",
    ),
}


@pytest.mark.parametrize("fault", MODEL_FAULTS)
def test_a_fault_in_the_model(dsh, site, fault):
    name, reply, refusal = MODEL_FAULTS[fault]
    site.pages["/"] = HOME.replace("Welcome", "Welcome back") + "<button>Buy</button> Out of stock"
    records = run(dsh, site, CHECKS[name][0], reply, "It passed.")
    assert records.statuses == ["ERROR"]
    assert refusal in "".join(records.refusals)


@pytest.mark.parametrize(
    ("again", "status"),
    [
        (bind(1, "again"), "FAIL"),
        (READ, "FAIL"),
        (give_up(), "ERROR"),
        (give_up(because="precondition"), "FAIL"),
        (give_up(because="nothing_to_clean"), "FAIL"),
    ],
)
def test_a_failed_check_is_never_retried_or_hidden(dsh, site, run_settings, again, status):
    run_settings(checkSeconds=AT_ONCE)
    site.pages["/"] = lambda _: HOME if len(site.received) > 1 else HOME.replace("Welcome", "Goodbye")
    records = run(
        dsh, site, CHECKS["greeting"][0], [define("s1"), *CHECKS["greeting"][1]], [act("reload"), again], FINISH
    )
    assert records.statuses == [status]
    assert "FAIL" in [issue["status"] for issue in records.results["instances"][0]["issues"]]


def test_a_failure_blocks_the_later_steps_but_not_the_other_checks_or_the_clean_up(dsh, site):
    site.pages["DELETE /item"] = {}
    plan = case(
        "c1",
        planned("Get", claim("The status is 201", 201), claim("The stock is 3", 3)),
        planned("Order"),
        cleanup=[planned("Delete")],
    )
    records = start(
        dsh.chat(),
        f"/test At {site.origin} the status is 201 and the stock is 3. Then order, and clean up.",
        submit(plan),
        step("s1", bind(1, "r.status"), bind(2, "r.body.stock"), GET) + step("s2", request("o", "/order", "POST")),
        step("z1", request("gone", "/item", "DELETE")),
    )
    assert (records.statuses, site.calls) == (["FAIL"], ["GET /item", "DELETE /item"])
    assert records.steps() == {"s1": "SUCCEEDED", "s2": "BLOCKED", "z1": "SUCCEEDED"}
    assert (records.results["totals"]["checksPassed"], records.results["totals"]["checksExecuted"]) == (1, 2)


@pytest.mark.parametrize(
    ("cleanup", "status", "its_status"),
    [
        ([step("z1", request("gone", "/broken", "DELETE"))], "ERROR", "ERROR"),
        ([[define("z1", "api"), FINISH]], "ERROR", "ERROR"),
        ([step("z1", request("gone", "/wrong", "DELETE")), give_up(because="nothing_to_clean")], "ERROR", "ERROR"),
        ([give_up(because="nothing_to_clean")], "ERROR", "ERROR"),
        ([[define("z1", "api"), request("look", "/nothing"), give_up(because="nothing_to_clean")]], "PASS", "SKIPPED"),
    ],
)
def test_a_pass_needs_its_clean_up(dsh, site, cleanup, status, its_status):
    site.pages["/broken"] = Reply({}, 500)
    made = step("s1", bind(1, "r.status"), request("r", "/item", "POST"))
    records = run(dsh, site, claim("The status is 200", 200), made, *cleanup, cleanup=[planned("Delete it")])
    assert (records.statuses, records.steps()["z1"]) == ([status], its_status)


def test_a_failed_click_cannot_be_waited_away(dsh, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    check, (_, *looking) = CHECKS["button"]
    click = [define("s1"), OPEN, act("click", {"role": "button", "name": "Save"})]
    records = run(dsh, site, check, click, [act("wait", seconds=0.1), *looking, FINISH])
    assert (records.statuses, "did not succeed" in records.refusals[1]) == (["ERROR"], True)


def test_a_set_up_that_does_not_hold_blocks_the_instance(dsh, site):
    plan = case(
        "c1",
        planned("Order", claim("The status is 200", 200)),
        setup=[planned("See that there is enough", claim("The stock is 9", 9))],
    )
    task = f"/test Provided that the stock is 9, order at {site.origin}. The status is 200."
    records = start(dsh.chat(), task, submit(plan), step("p1", bind(1, "r.body.stock"), GET))
    assert (records.statuses, site.calls) == (["BLOCKED"], ["GET /item"])


def test_another_instances_observation_is_an_error(dsh, site):
    chat = dsh.chat()
    (chat.workspace / "cases.txt").write_text(f"{site.origin}/item: the status is 200\n" * 2)
    records = start(
        chat,
        "/test-run cases.txt",
        submit(*(case(name, planned("Get", claim("The status is 200", 200))) for name in ("c1", "c2"))),
        step("s1", bind(1, "r.status"), GET),
        step("s1", bind(1, "c1.s1.r.status")),
    )
    assert records.statuses == ["PASS", "ERROR"]


GOOD = planned("Get ${path}", claim("The status is 200", 200))
BAD_PLANS = {
    "drops an instance": ([case("c1r1", GOOD)], "c1r2 is covered 0 times"),
    "doubles an instance": ([case("c1", GOOD), case("c1r2", GOOD)], "c1r2 is covered 2 times"),
    "adds an instance": ([case("c1 c1r3", GOOD)], "no case or instance c1r3"),
    "forces row 1 on row 2": (
        [case("c1", planned("Get /item", claim("The status is 200", 200)))],
        "leaves out or changes ${path} in c1r2",
    ),
    "has no check": ([case("c1", planned("Get ${path}, status 200"))], "no check"),
    "changes the expectation": (
        [case("c1", planned("Get ${path}", claim("The status is 404", 404)))],
        "is not in the case",
    ),
    "changes the value": ([case("c1", planned("Get ${path}", claim("status is 200", 404)))], "other numbers"),
    "invents a text": ([case("c1", planned("Get ${path}", claim("status is 200", "OK")))], "does not give 'OK'"),
    "invents a column": ([case("c1", GOOD, planned("Get ${more}"))], "neither a column"),
}


@pytest.mark.parametrize("fault", BAD_PLANS)
def test_a_fault_in_the_plan(dsh, site, fault):
    chat, (plans, refusal) = dsh.chat(), BAD_PLANS[fault]
    (chat.workspace / "d.csv").write_text("path\n/item\n/missing\n")
    dsh.reply = True
    records = start(chat, f"/test-data d.csv GET {site.origin}${{path}}. The status is 200.", submit(*plans))
    assert refusal in records.refusals[0]
    assert (records.statuses, dsh.questions, site.calls) == (["ERROR", "ERROR"], [], [])
