"""A run's life on the real host: its start, review, confinement and additions."""

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, bind, case, claim, define, give_up, planned, request, step, submit
from tests.host.harness import contents
from tests.host.item_case import CHECK, GET, PLAN, ask_for, task_at
from tests.host.runs import CURRENT, Records, start, tool_names
from tests.site import Reply, Site
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("run_settings")


@pytest.fixture
def chat(dsh):
    return dsh.chat()


@pytest.fixture
def task(site):
    return task_at(site)


def test_the_test_tools_exist_only_in_that_conversation_and_only_during_the_run(dsh, chat, task):
    other, seen = dsh.chat(), []

    def meanwhile():
        seen.append(tool_names(dsh.model.untagged.last_request))
        seen.append(tool_names(other.turn("Hello.").last_request))
        return ask_for()

    assert start(chat, f"/test {task}", PLAN, meanwhile).statuses == ["PASS"]
    during, elsewhere = seen
    assert {name for name in during if not name.startswith("test_")} <= {"subagent"}
    assert tool_names(chat.turn("Hello.").last_request) == elsewhere
    assert "bash" in elsewhere
    assert not during & elsewhere - {"subagent"}


def test_undo_passes_over_a_test_run_and_its_records(chat, task):
    chat.dsh.chat(chat.workspace).call(Call.write("change.txt", "the agent's work"))
    records = start(chat, f"/test {task}", PLAN, ask_for())
    before = contents(records.folder)
    chat.dsh.cli("undo", "--yes", cwd=chat.workspace)
    assert ((chat.workspace / "change.txt").exists(), contents(records.folder)) == (False, before)


def test_a_preset_that_only_runs_code_gets_the_plain_tools(dsh, task):
    records = start(dsh.chat(preset="ptc"), f"/test {task}", PLAN, ask_for())
    assert records.statuses == ["PASS"]
    assert "run_code" not in tool_names(records.script.last_request)


def test_the_plan_is_shown_before_the_first_operation(chat, site, task):
    def first_operation():
        assert site.calls == []
        eventually(lambda: chat.history, lambda history: "# Test plan: Get the item" in history)
        return ask_for()

    records = start(chat, f"/test {task}", [PLAN, *ask_for()], first_operation, "All is lost.")
    assert (records.statuses, site.calls) == (["PASS"], ["GET /item"])
    assert f"PASS: {CHECK} (it = 200; actual 200)" in chat.said.text
    assert f"{records.folder.name}/report.html" in chat.said.text


def test_nothing_is_contacted_before_the_current_draft_is_approved(dsh, chat, site, task):
    answers = iter([False, "It should be 201.", True])

    def review():
        assert not site.calls
        return next(answers)

    dsh.reply, site.pages["/item"] = review, Reply({}, 201)
    records = start(chat, f"/test-plan {task}", ask_for(), [PLAN, *ask_for()])
    assert "until the plan is frozen" in records.refusals[0]
    assert sorted(file.name for file in records.folder.glob("plan*")) == ["plan-draft.json"]

    changed = submit(case("c1", planned("Get the item", claim("It should be 201", 201))))
    dsh.model.untagged.steps.extend([ask_for(), PLAN, changed, ask_for()])
    chat.say("Name it better.")
    assert (records.statuses, site.calls, len(dsh.questions)) == (["PASS"], ["GET /item"], 3)
    assert "It should be 201" in (records.folder / "plan.json").read_text()


@pytest.mark.parametrize("how", ["取消", "another test", "stop"])
def test_cancelling_before_approval_lists_every_instance_and_touches_nothing(dsh, chat, site, task, how):
    (chat.workspace / "d.csv").write_text("n\n1\n2\n")
    stop = lambda: dsh.wait(dsh.driver.stop(chat.session))  # noqa: E731
    dsh.reply = stop if how == "stop" else False
    plan = submit(case("c1", planned("Get ${n}", CHECK), cleanup=[planned("Delete")]))
    records = start(chat, f"/test-data d.csv ${{n}} {task}", plan)
    if how != "stop":
        chat.say("/test Nothing" if how == "another test" else how)
    assert (records.statuses, site.calls) == (["CANCELLED"] * 2, [])


def test_with_nobody_to_review_the_run_says_so(dsh, chat, site, task):
    dsh.model.untagged = dsh.model.script(PLAN, ask_for())
    done = dsh.cli("run", f"/test-plan {task}", cwd=chat.workspace)
    assert "needs your review" in done.stdout
    assert (Records.latest(chat.workspace).statuses, site.calls) == (["BLOCKED"], [])


@pytest.mark.parametrize(("replies", "requests"), [([], 2), ([PLAN], 6)])
def test_a_model_that_stops_early_is_reminded_and_then_it_is_an_error(chat, task, replies, requests):
    records = start(chat, f"/test {task}", *replies)
    assert records.statuses == ["ERROR"]
    assert records.results["modelCalls"] == requests - bool(replies)
    assert "1 ERROR" in chat.said.text
    assert "bash" in tool_names(chat.turn("Hello.").last_request)


def test_a_model_that_fails_ends_the_run(dsh, chat, task):
    records = start(chat, f"/test {task}", PLAN, lambda: 1 / 0)
    assert records.statuses == ["ERROR"]


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_site_that_the_task_does_not_name_needs_approval(dsh, chat, task, is_approved):
    with Site() as other:
        dsh.answer = is_approved
        calls = [define("s1", "api", origins=[other.origin]), *ask_for()[1:]]
        records = start(chat, f"/test {task}", PLAN, calls, give_up())
        assert records.statuses == ["PASS" if is_approved else "BLOCKED"]
        assert (len(other.calls), [other.origin in prompt for prompt in dsh.prompts]) == (is_approved, [True])


def test_a_check_can_be_added_ahead_but_only_from_the_persons_words(chat, site, task):
    def propose(quote="the stock is 4", expected=4, after="s1"):
        more = {"instances": ["c1"], "required": True, "post_hoc": False}
        return Call("test_propose_checkpoint", {"check": claim(quote, expected), "after": after, **more})

    records = start(
        chat,
        f"/test {task} Also, the stock is 4.",
        PLAN,
        propose(quote="it is in stock"),
        propose(expected=3),
        propose(after="s9"),
        [*ask_for()[:-1], propose(), FINISH],
        step("x1", request("w", "/item", "POST")),
        step("x1", bind(1, "s1.r.body.stock")),
    )
    (instance,) = records.results["instances"]
    assert (instance["status"], len(records.refusals), site.calls) == ("FAIL", 4, ["GET /item"])
    assert (instance["revisions"], instance["requiredChecks"]) == ([1], ["s1.1", "x1.1"])
    assert instance["steps"][1]["addition"]["postHoc"]


def test_an_optional_check_that_fails_does_not_fail_the_case(chat, task):
    plan = submit(case("c1", GET | {"optionalChecks": [claim("The stock is 4", 4)]}))
    calls = step("s1", bind(1, "r.status"), bind(2, "r.body.stock"), request("r", "/item"))
    (instance,) = start(chat, f"/test {task} Optional: the stock is 4.", plan, calls).results["instances"]
    assert instance["status"] == "PASS"
    assert [check["status"] for check in instance["steps"][0]["checks"]] == ["PASS", "FAIL"]


def test_a_secret_can_be_named_in_an_answer(dsh, chat, site, task):
    dsh.reply = "Use ${secret:DEEPSEEK_BASE_URL}"
    sending = request("r", "/item", auth={"token": "${secret:DEEPSEEK_BASE_URL}"})
    start(
        chat,
        f"/test {task}",
        Call("test_ask", {"question": "Token?"}),
        PLAN,
        step("s1", bind(1, "r.status"), sending),
    )
    assert site.received[0].headers["authorization"] == f"Bearer {dsh.env['DEEPSEEK_BASE_URL']}"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("/test", "Usage"),
        ("/test-run ../outside.txt", "outside"),
        ("/test-run missing.txt", "missing.txt"),
        ("/test-data bad.csv Get ${page}", "line 3"),
        ("/test Sign in with ${secret:NOWHERE_SET}", "NOWHERE_SET"),
    ],
)
def test_bad_input_is_refused_before_any_model_call(dsh, chat, line, words):
    (chat.workspace.parent / "outside.txt").write_text("Open it\n")
    (chat.workspace / "bad.csv").write_text("page,n\n1,2\n3\n")
    dsh.model.requests.clear()
    assert words in chat.say(line).error
    assert (list(dsh.model.requests), (chat.workspace / "artifacts").exists()) == ([], False)


def test_the_output_folder_cannot_lead_out_of_the_workspace(chat, task, tmp_path):
    (chat.workspace / "artifacts").symlink_to(tmp_path)
    assert "outside the workspace" in chat.say(f"/test {task}").error
    assert not list(tmp_path.iterdir())


def test_an_output_folder_that_cannot_be_made_is_named(chat, task):
    (chat.workspace / "artifacts").write_text("a file")
    assert "set outputDir" in chat.say(f"/test {task}").error


def test_a_busy_conversation_takes_no_test(dsh, chat, task):
    said = []

    def meanwhile():
        said.append(dsh.wait(dsh.driver.say(chat.session, f"/test {task}")).error)
        return CURRENT

    records = start(chat, f"/test {task}", PLAN, meanwhile, ask_for())
    assert ("idle conversation" in said[0], records.statuses) == (True, ["PASS"])
    assert "Current step: s1: Get the item" in records.script.results[1].text
