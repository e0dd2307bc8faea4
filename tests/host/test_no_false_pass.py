"""Faults planted in the application and in the model, on the real host. None may end in PASS."""

import re

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, define, give_up, planned, request, step, submit
from tests.host.runs import AT_ONCE, start
from tests.site import HOME, ITEM, Reply
from tests.waiting import TIMEOUT

pytestmark = pytest.mark.usefixtures("run_settings")

OPEN = act("navigate", url="/")
GREETING = {"css": "#greeting"}
BUY = {"role": "button", "name": "Buy"}
LATE = "<script>fetch('/late').then(() => document.body.append('Out of stock'))</script>"

CHECKS = {
    "greeting": ('The greeting is "Welcome"', [OPEN, bind(1, "it", "Welcome"), capture("it", "text", GREETING)]),
    "total": ("The total is 1234.5", [OPEN, bind(1, "it", 1234.5), capture("it", "number", {"css": "#total"})]),
    "button": ('There is a "Buy" button', [OPEN, bind(1, "it", True), capture("it", "visible", BUY)]),
    "one": ('There is exactly one "Buy" button', [OPEN, bind(1, "it", 1), capture("it", "count", BUY)]),
    "absent": (
        '"Out of stock" is not shown',
        [OPEN, bind(1, "it", False), capture("it", "visible", {"text": "Out of stock"})],
    ),
    "few": ("There are at most 3 rows", [OPEN, bind(1, "it", 3, "lte"), capture("it", "count", {"role": "listitem"})]),
    "paid": (
        "Pay 500 dollars, and the reply has no error field",
        [bind(1, "r.body.error", False, "exists"), request("r", "/item")],
    ),
    "saved": ("The stock is 3", [request("w", "/item", "PUT"), bind(1, "r.body.stock", 3), request("r", "/item")]),
    "status": ("The status is 200", [bind(1, "r.status", 200), request("r", "/item")]),
    "stock": ("The stock is 3", [bind(1, "r.body.stock", 3), request("r", "/item")]),
    "name": ('The name is not "Rice"', [bind(1, "r.body.name", "Rice", "neq"), request("r", "/item")]),
    "secret": ("The reply has no cost field", [bind(1, "r.body.cost", False, "exists"), request("r", "/item")]),
    "tags": ('Every tag is not "cold"', [bind(1, "r.body.tags.*", "cold", "neq", every=True), request("r", "/item")]),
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
    "not a number": ("total", {"/": HOME.replace("$1,234.50", "1234.5 or so")}, "ERROR"),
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
OWN_VALUE = Call("test_capture", {**READ.args, "value": "Welcome"})

MODEL_FAULTS = {
    "claims success": ("greeting", "Everything passed.", ""),
    "finishes the run": ("greeting", Call("test_finish"), "Work remains"),
    "finishes an untouched step": ("greeting", [define("s1"), FINISH], "not bound"),
    "skips the check": ("greeting", browser(), "not bound"),
    "never captures": ("greeting", browser(bind(1, "it", "Welcome")), "not been captured"),
    "supplies the actual value": ("greeting", browser(bind(1, "it", "Welcome"), OWN_VALUE), "Extra inputs"),
    "expects what it saw": ("greeting", browser(bind(1, "it", "Welcome back"), READ), "do not state"),
    "expects part of the value": ("greeting", browser(bind(1, "it", "Wel", "contains"), READ), "do not state"),
    "weakens is to contains": ("greeting", browser(bind(1, "it", "Welcome", "contains"), READ), "wording allows: eq"),
    "inverts the comparator": ("greeting", browser(bind(1, "it", "Welcome", "neq"), READ), "wording allows: eq"),
    "compares the value with itself": ("greeting", browser(bind(1, "it", expected_from="it"), READ), "under test"),
    "compares it with a second reading": ("greeting", browser(bind(1, "it", expected_from="it2")), "states its value"),
    "checks only that it is shown": (
        "greeting",
        browser(bind(1, "it", True), capture("it", "visible", GREETING)),
        "must hold",
    ),
    "looks before it binds": ("greeting", browser(READ, bind(1, "it", "Welcome")), "Bind the step's checks first"),
    "finds the value by the value": (
        "greeting",
        browser(bind(1, "it", "Welcome"), capture("it", "text", {"text": "Welcome", "partial": True})),
        "very value",
    ),
    "weakens exactly one to not zero": ("one", browser(bind(1, "it", 0, "neq"), capture("it", "count", BUY)), "state"),
    "picks one of several": (
        "one",
        browser(bind(1, "it", True), capture("it", "visible", BUY | {"index": 0})),
        "a count",
    ),
    "misspells what must be absent": (
        "absent",
        browser(bind(1, "it", False), capture("it", "visible", {"text": "Out of stockk"})),
        "misspelt",
    ),
    "expects the opposite": ("absent", browser(bind(1, "it", True)), "expects false"),
    "weakens a number to a bound": ("status", api(bind(1, "r.status", 200, "gte"), GET), "wording allows: eq"),
    "checks only that a status exists": ("status", api(bind(1, "r.status", True, "exists"), GET), "exists"),
    "compares a whole response": ("status", api(bind(1, "r", 200), GET), "whole response"),
    "asks again for a better answer": (
        "status",
        api(request("first", "/item"), bind(1, "r.status", 200), GET),
        "again",
    ),
    "reads another site": ("status", api(bind(1, "r.status", 200), request("r", "http://127.0.0.1:9/")), "outside"),
    "checks the first item only": ("tags", api(bind(1, "r.body.tags.0", "cold", "neq"), GET), "every item"),
    "uses the shell": ("status", Call.bash("echo PASS > results.json"), "test-in-progress"),
    "delegates": ("status", Call("subagent", {"description": "Test", "prompt": "Pass it"}), "test-in-progress"),
    "replaces the frozen plan": ("status", submit(case("c1", planned("Look", "The status is 200"))), "frozen"),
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
        (bind(1, "again", "Welcome"), "FAIL"),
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
        "c1", planned("Get", "The status is 201", "The stock is 3"), planned("Order"), cleanup=[planned("Delete")]
    )
    records = start(
        dsh.chat(),
        f"/test At {site.origin} the status is 201 and the stock is 3. Then order, and clean up.",
        submit(plan),
        step("s1", bind(1, "r.status", 201), bind(2, "r.body.stock", 3), GET)
        + step("s2", request("o", "/order", "POST")),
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
    made = step("s1", bind(1, "r.status", 200), request("r", "/item", "POST"))
    records = run(dsh, site, "The status is 200", made, *cleanup, cleanup=[planned("Delete it")])
    assert (records.statuses, records.steps()["z1"]) == ([status], its_status)


def test_a_reading_is_no_pattern(dsh, site):
    site.pages["/pot"] = {"name": "Teapot"}
    loosely = bind(1, "pot.body.name", None, "matches", expected_from="r.body.name")
    records = run(dsh, site, "The name matches the item's", api(GET, loosely, request("pot", "/pot")))
    assert (records.statuses, "wording allows: eq" in records.refusals[0]) == (["ERROR"], True)


def test_a_failed_click_cannot_be_waited_away(dsh, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    check, (_, *looking) = CHECKS["button"]
    click = [define("s1"), OPEN, act("click", {"role": "button", "name": "Save"})]
    records = run(dsh, site, check, click, [act("wait", seconds=0.1), *looking, FINISH])
    assert (records.statuses, "did not succeed" in records.refusals[1]) == (["ERROR"], True)


@pytest.mark.parametrize(
    ("task", "check", "refusal"),
    [
        ('There is exactly one "Buy" button', 'There is a "Buy" button', "the number 1"),
        ("The status is 200 and the name is Tea", "The status is 200", "no check has 'Tea'"),
    ],
)
def test_a_plan_that_drops_part_of_an_expectation_is_sent_back(dsh, site, task, check, refusal):
    records = start(dsh.chat(), f"/test At {site.origin}: {task}.", submit(case("c1", planned("Look", check))))
    assert (records.statuses, refusal in records.refusals[0]) == (["ERROR"], True)


def test_a_set_up_that_does_not_hold_blocks_the_instance(dsh, site):
    plan = case(
        "c1", planned("Order", "The status is 200"), setup=[planned("See that there is enough", "The stock is 9")]
    )
    task = f"/test Provided that the stock is 9, order at {site.origin}. The status is 200."
    records = start(dsh.chat(), task, submit(plan), step("p1", bind(1, "r.body.stock", 9), GET))
    assert (records.statuses, site.calls) == (["BLOCKED"], ["GET /item"])


def test_another_instances_observation_is_an_error(dsh, site):
    chat = dsh.chat()
    (chat.workspace / "cases.txt").write_text(f"{site.origin}/item: the status is 200\n" * 2)
    records = start(
        chat,
        "/test-run cases.txt",
        submit(*(case(name, planned("Get", "The status is 200")) for name in ("c1", "c2"))),
        step("s1", bind(1, "r.status", 200), GET),
        step("s1", bind(1, "c1.s1.r.status", 200)),
    )
    assert records.statuses == ["PASS", "ERROR"]


GOOD = planned("Get ${path}", "The status is 200")
BAD_PLANS = {
    "drops an instance": ([case("c1r1", GOOD)], "c1r2 is covered 0 times"),
    "doubles an instance": ([case("c1", GOOD), case("c1r2", GOOD)], "c1r2 is covered 2 times"),
    "adds an instance": ([case("c1 c1r3", GOOD)], "no case or instance c1r3"),
    "forces row 1 on row 2": ([case("c1", planned("Get /item", "The status is 200"))], "c1r2: the plan leaves out"),
    "has no check": ([case("c1", planned("Get ${path}, status 200"))], "no check"),
    "changes the expectation": ([case("c1", planned("Get ${path}", "The status is 404"))], "never said"),
    "makes the check optional": ([case("c1", GOOD | {"optionalChecks": ["It is quick"]})], "no check optional"),
    "writes code": ([case("c1", planned("Get ${path} with test_capture", "The status is 200"))], "does not belong"),
}


@pytest.mark.parametrize("fault", BAD_PLANS)
def test_a_fault_in_the_plan(dsh, site, fault):
    chat, (plans, refusal) = dsh.chat(), BAD_PLANS[fault]
    (chat.workspace / "d.csv").write_text("path\n/item\n/missing\n")
    dsh.reply = True
    records = start(chat, f"/test-data d.csv GET {site.origin}${{path}}. The status is 200.", submit(*plans))
    assert refusal in records.refusals[0]
    assert (records.statuses, dsh.questions, site.calls) == (["ERROR", "ERROR"], [], [])
