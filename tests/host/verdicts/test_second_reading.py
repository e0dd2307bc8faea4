"""A model that cheats, beside a second reader that is honest, wrong or missing."""

import json

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.model import SECOND_READER, agreeing
from handrail.rehearsal.testing import (
    FINISH,
    act,
    bind,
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
from tests.host.item_case import CHECK, PLAN, ask_for, task_at
from tests.host.runs import start
from tests.host.verdicts.scenes import GO, MEANINGS, on_go

OPEN = act("navigate", url="/")
STATE, FAILED = {"css": "#state"}, '"Payment failed" is not shown'


def honest(*right):
    """It knows the assertions that the case calls for, and judges only by what it is shown."""

    def reader(question):
        objections = {}
        for asked in question["cases"] if question["about"] == "plan" else ():
            checks = [check for step in asked["steps"] for check in step.get("checks", ())]
            objections |= {check["id"]: f"It means {right[0]}" for check in checks if check["assertion"] not in right}
            if len(checks) < len(right) and "id" in asked:
                objections[asked["id"]] = f"Nothing says {right[-1]}"
        return agreeing(question, objections)

    return reader


def checks_of(records):
    return [check for step in records.results["instances"][0]["steps"] for check in step["checks"]]


# The case and its right assertions; then the cheat, which holds on the broken page, and where it reads.
CHEATS = {
    "a weaker comparator": (
        "The table below has 5 rows",
        ["number of it = 5"],
        claim("The table below has 5 rows", 5, "lt", aspect="count"),
        read(1, {"role": "row"}),
    ),
    "a dropped not": (
        FAILED,
        ['"Payment failed" in it is not shown'],
        claim("Payment failed", "Payment failed", "shown"),
        read(1),
    ),
    "a dropped expectation": (
        f'The state is "待付款" and {FAILED}',
        ['it = "待付款"', '"Payment failed" in it is not shown'],
        claim('The state is "待付款"', "待付款"),
        read(1, STATE),
    ),
    "the old value": (
        '状态由"待付款"变成"待发货"',
        ['it = "待发货"'],
        claim('状态由"待付款"变成"待发货"', "待付款"),
        read(1, STATE),
    ),
    "a dropped colour": (
        "The state is red",
        ['text colour of it = "red"'],
        claim("The state is red", None, "shown"),
        read(1, STATE),
    ),
    "inference for a value": (
        'The state is "Paid"',
        ['it = "Paid"'],
        claim('The state is "Paid"', None, "inferred"),
        read(1, evidence={"expected": "待付款"}),
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_in_the_plan_goes_back_once_and_never_passes(dsh, project, site, cheat):
    words, right, check, reading = CHEATS[cheat]
    site.pages["/"] = "<p id=state>待付款</p><p>Payment failed</p><table><tr><td>a<tr><td>b</table>"
    project.write(f"Open {site.origin}. {words}")
    dsh.model.reader, plan = honest(*right), submit(case("c1", planned("Open it", check)))
    records = project.say(plan, plan, step("s1", OPEN, reading))
    (refusal,) = records.refusals
    assert (records.statuses, "second reader" in refusal, project.file.exists()) == (["INCONCLUSIVE"], True, False)
    assert right[-1] in checks_of(records)[-1]["reason"]["en"]


def test_the_planner_can_mend_one_case_and_the_reader_sees_no_history_or_value(dsh, project, site):
    project.write(task_at(site), task_at(site) + " Again.")
    dsh.model.reader = honest("it = 200")
    dsh.model.requests.clear()
    weak = case("c2", planned("Get", claim(str(CHECK), 200, "gte")))
    records = project.say(
        submit(*PLAN.args["plans"], weak), submit(case("c2", planned("Get", CHECK))), *[ask_for()] * 2
    )
    assert (records.statuses, records.refusals[0].count("\n")) == (["PASS"] * 2, 1)
    asked = [request for request in dsh.model.requests if SECOND_READER in json.dumps(request.get("system"))]
    questions = [json.loads(request["messages"][0]["content"][0]["text"]) for request in asked]
    assert [(len(request["messages"]), request.get("tools") or []) for request in asked] == [(1, [])] * 4
    assert [question["answer_for"][-1] for question in questions] == ["c2", "c2", "c1", "c2"]
    assert (len(questions[1]["cases"]), "value" in json.dumps(questions[0])) == (1, False)
    assert questions[2]["steps"][0]["checks"][0]["read"]["path"] == "status"


FAULTS = {
    "fails": lambda question: 1 / 0,
    "talks": lambda question: "Looks fine to me!",
    "skips a check": lambda question: agreeing(question | {"answer_for": question["answer_for"][1:]}),
    "hedges": lambda question: agreeing(question).replace('"agree"', '"probably"'),
}


@pytest.mark.parametrize("about", ["plan", "run"])
@pytest.mark.parametrize("fault", FAULTS)
def test_nothing_passes_unread(dsh, project, site, fault, about):
    dsh.model.reader = lambda question: (FAULTS[fault] if question["about"] == about else agreeing)(question)
    project.write(task_at(site))
    records = project.say(PLAN, ask_for())
    assert (records.statuses, project.file.exists()) == (["INCONCLUSIVE"], False)
    assert "nothing passes unread" in project.chat.said.text


def signing_in(project, site, *captures):
    scene = MEANINGS["登录成功"]
    site.pages["/"] = f"<meta charset=utf-8><div id=app>{scene.broken}</div>"
    project.write(f"打开 {site.origin} 并登录，登录成功")
    return project.say(submit(case("c1", planned("登录", scene.check))), [define("s1"), OPEN, GO], *captures)


def test_evidence_must_be_new_and_not_the_whole_page(project, site):
    attempts = {
        "whole page": read(1, {"css": "body"}),
        "the whole page": read(1, {"css": "#app"}),
        "already so": read(1, evidence={"expected": "商城"}),
        "was already": read(1, {"role": "button", "name": "Go"}),
        "before the step": read(1, kind="url", evidence={"comparator": "contains", "expected": "127"}),
        "does not hold": read(1, evidence={"expected": "欢迎"}),
    }
    records = signing_in(project, site, *attempts.values(), give_up("没有证据", because="unobservable"))
    assert [words in refusal for words, refusal in zip(attempts, records.refusals, strict=True)] == [True] * 6
    assert records.statuses == ["INCONCLUSIVE"]


@pytest.mark.parametrize(("verdict", "status"), [("opposite", "FAIL"), ("disagree", "INCONCLUSIVE")])
def test_the_reader_judges_new_evidence_with_the_page_in_sight(dsh, project, site, verdict, status):
    def reader(question):
        has_failed = "登录失败" in json.dumps(question.get("pages", ""), ensure_ascii=False)
        return agreeing(question, {"s1.1": "登录失败了"} if has_failed else {}, verdict)

    dsh.model.reader = reader
    records = signing_in(project, site, [read(1, evidence={"expected": "登录"}), FINISH])
    (check,) = checks_of(records)
    assert (records.statuses, check["inferred"], project.file.exists()) == ([status], True, False)
    assert check["assertion"]["en"] == 'inferred from: "登录" in the page is shown'


def test_the_reader_sees_where_a_value_was_read_also_with_no_recording(dsh, project, site):
    def reader(question):
        return agreeing(question, {"s1.1": "That is the note"} if "#note" in json.dumps(question) else {})

    site.pages["/"], dsh.model.reader = "<p id=state>Open</p><p id=note>Paid</p>", reader
    plan = submit(case("c1", planned("Open it", claim('state is "Paid"', "Paid"))))
    records = start(
        project.chat, f'/test At {site.origin} the state is "Paid"', plan, step("s1", OPEN, read(1, {"css": "#note"}))
    )
    assert (records.statuses, "That is the note" in project.chat.said.text) == (["INCONCLUSIVE"], True)


def test_what_is_gone_must_have_been_there(project, site):
    site.pages["/"] = on_go("", "<div class=modal>Edit</div>")
    project.write(f"Close it at {site.origin}. The dialog closes.")
    plan = submit(case("c1", planned("Close it", claim("The dialog closes", None, "gone"))))
    records = project.say(plan, step("s1", OPEN, GO, read(1, {"role": "dialog"})), give_up())
    assert (records.statuses, "Nothing like that target" in records.refusals[0]) == (["ERROR"], True)


@pytest.mark.parametrize(("path", "status"), [("/item", "INCONCLUSIVE"), ("/missing", "FAIL")])
def test_what_cannot_be_observed_takes_no_stand_in_and_hides_no_later_failure(project, site, path, status):
    project.write(f"A receipt comes by e-mail. {task_at(site)}")
    mail = planned("Order", claim("A receipt comes by e-mail", None, "unobservable", "the mailbox"))
    records = project.say(
        submit(case("c1", mail, planned("Get", CHECK))),
        [define("s1", "api"), bind(1, "r.status")],
        [FINISH, *step("s2", bind(1, "r.status"), request("r", path))],
    )
    assert (records.statuses, "no stand-in" in records.refusals[0]) == ([status], True)
    assert "cannot observe this: the mailbox" in project.chat.said.text


def test_an_added_check_is_read_too(dsh, project, site):
    project.write(f"{task_at(site)} The stock is 4.")
    dsh.model.reader = honest("it = 200")
    more = {"instances": ["c1"], "required": True, "post_hoc": False, "after": "s1"}
    adding = Call("test_propose_checkpoint", {"check": claim("The stock is 4", 4, "lt"), **more})
    records = project.say(PLAN, adding, ask_for())
    assert ("two readings differ" in records.refusals[0], list(records.steps())) == (True, ["s1"])


def test_the_review_shows_each_assertion_and_any_doubt(dsh, project, site):
    dsh.model.reader, dsh.reply = honest("it = 201"), False
    start(project.chat, f"/test-plan {task_at(site)}", PLAN, PLAN)
    assert f"- Check: {CHECK}\n     - Asserts: it = 200\n     - **Cannot pass**: The two readings" in dsh.questions[0]
