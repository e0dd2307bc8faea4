"""A run's life on the real host: review, confinement, stops, budgets, crashes and quarantine."""

import json
import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from handrail.core.language import Text
from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, define, give_up, planned, request, step, submit
from handrail.testing.store.quarantine import RunRegistry, RunResources
from tests.host.harness import contents, has_ended
from tests.host.runs import CURRENT, Records, start, tool_names
from tests.site import Reply, Site
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("run_settings")

CHECK = "The status is 200"
GET = planned("Get the item", CHECK)
PLAN, WITH_CLEANUP = submit(case("c1", GET)), submit(case("c1", GET, cleanup=[planned("Delete the item")]))
CLEAN = step("z1", request("gone", "/item", "DELETE"))


def ask_for(path="/item", method="GET", status=200):
    return step("s1", bind(1, "r.status", status), request("r", path, method))


def when(condition, act):
    threading.Thread(target=lambda: eventually(condition) and act(), daemon=True).start()


@pytest.fixture
def chat(dsh):
    return dsh.chat()


@pytest.fixture
def task(site):
    return f"Get {site.origin}/item. {CHECK}."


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
    chat.command("/guard undo --yes")
    assert ((chat.workspace / "change.txt").exists(), contents(records.folder)) == (False, before)


def test_a_preset_that_only_runs_code_gets_the_plain_tools(dsh, task):
    records = start(dsh.chat(preset="ptc"), f"/test {task}", PLAN, ask_for())
    assert records.statuses == ["PASS"]
    assert "run_code" not in tool_names(records.script.last_request)


def test_the_plan_is_shown_before_the_first_operation(chat, site, task):
    def first_operation():
        assert site.calls == []
        eventually(lambda: "# Test plan: Get the item" in chat.history)
        return ask_for()

    records = start(chat, f"/test {task}", [PLAN, *ask_for()], first_operation, "All is lost.")
    assert (records.statuses, site.calls) == (["PASS"], ["GET /item"])
    assert f"PASS: {CHECK} (actual 200; eq 200)" in chat.said.text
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

    changed = submit(case("c1", planned("Get the item", "The status is 201")))
    dsh.model.untagged.steps.extend([ask_for(), PLAN, changed, ask_for(status=201)])
    chat.say("Name it better.")
    assert (records.statuses, site.calls, len(dsh.questions)) == (["PASS"], ["GET /item"], 3)
    assert "The status is 201" in (records.folder / "plan.json").read_text()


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


def test_an_answer_counts_as_the_persons_words(dsh, chat, site, run_settings):
    run_settings(planningSeconds=6)
    dsh.reply = lambda: threading.Event().wait(7) or f"It is at {site.origin}, and the status is 200."
    question = Call("test_ask", {"question": "Where, and what should happen?"})
    records = start(chat, "/test Get the item", PLAN, question, PLAN, ask_for())
    assert "never said" in records.refusals[0]
    assert records.statuses == ["PASS"]


@pytest.mark.parametrize(("replies", "requests"), [([], 2), ([PLAN], 5)])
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
    def propose(check="The stock is 4", source="the stock is 4", after="s1"):
        more = {"instances": ["c1"], "required": True, "post_hoc": False}
        return Call("test_propose_checkpoint", {"check": check, "source": source, "after": after, **more})

    records = start(
        chat,
        f"/test {task} Also, the stock is 4.",
        *[submit(case("c1", planned("Get the item with its stock of 4", CHECK)))] * 2,
        propose(source="it is in stock"),
        propose(check="The stock is 3"),
        propose(after="s9"),
        [*ask_for()[:-1], propose(), FINISH],
        step("x1", request("w", "/item", "POST")),
        step("x1", bind(1, "s1.r.body.stock", 4)),
    )
    (instance,) = records.results["instances"]
    assert (instance["status"], len(records.refusals), site.calls) == ("FAIL", 5, ["GET /item"])
    assert (instance["revisions"], instance["requiredChecks"]) == ([1], ["s1.1", "x1.1"])
    assert instance["steps"][1]["addition"]["postHoc"]


@pytest.mark.parametrize(("method", "delay"), [("GET", 60), ("POST", 1.5)])
def test_stop_during_a_request_runs_the_clean_up(dsh, chat, site, task, run_settings, method, delay):
    run_settings(graceSeconds=1 if method == "GET" else 20)
    site.pages["/slow"] = Reply({}, delay=delay)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    when(lambda: site.calls, lambda: dsh.wait(dsh.driver.stop(chat.session)))
    plans = submit(*(case(name, GET, planned("Go on"), cleanup=[planned("Delete")]) for name in ("c1", "c2")))
    records = start(chat, "/test-run cases.txt", plans, ask_for("/slow", method), step("s2", request("r", "/")), CLEAN)
    assert (records.statuses, site.calls) == (["CANCELLED"] * 2, [f"{method} /slow", "DELETE /item"])
    assert records.steps() == {"s1": "CANCELLED", "s2": "CANCELLED", "z1": "SUCCEEDED"}
    assert records.results["complete"]
    assert not (dsh.home / "testing/quarantine.json").exists()


def test_a_second_stop_ends_the_clean_up(dsh, chat, site, task, run_settings):
    run_settings(graceSeconds=1)
    site.pages["/slow"] = site.pages["/slower"] = Reply({}, delay=60)
    when(lambda: "GET /slow" in site.calls, lambda: dsh.wait(dsh.driver.stop(chat.session)))
    when(lambda: "GET /slower" in site.calls, lambda: dsh.wait(dsh.driver.stop(chat.session)))
    clean = step("z1", request("first", "/slower"), request("gone", "/item", "DELETE"))
    records = start(chat, f"/test {task}", WITH_CLEANUP, ask_for("/slow"), clean)
    assert (records.statuses, site.calls) == (["ERROR"], ["GET /slow", "GET /slower"])
    assert records.steps() == {"s1": "CANCELLED", "z1": "ERROR"}


def test_an_optional_check_that_fails_does_not_fail_the_case(chat, task):
    plan = submit(case("c1", GET | {"optionalChecks": ["The stock is 4"]}))
    calls = step("s1", bind(1, "r.status", 200), bind(2, "r.body.stock", 4), request("r", "/item"))
    (instance,) = start(chat, f"/test {task} Optional: the stock is 4.", plan, calls).results["instances"]
    assert instance["status"] == "PASS"
    assert [check["status"] for check in instance["steps"][0]["checks"]] == ["PASS", "FAIL"]


def test_a_step_over_its_budget_is_an_error_and_the_run_goes_on(chat, site, task, run_settings):
    run_settings(stepSeconds=3, graceSeconds=0.2)
    site.pages["/slow"] = Reply({}, delay=60)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    plans = submit(case("c1", GET, cleanup=[planned("Delete")]), case("c2", GET))
    records = start(chat, "/test-run cases.txt", plans, ask_for("/slow"), CLEAN, ask_for())
    assert (records.statuses, site.calls) == (["ERROR", "PASS"], ["GET /slow", "DELETE /item", "GET /item"])
    assert "step.timed_out" in [event["type"] for event in records.events]


def test_stop_counts_while_a_step_is_being_timed_out(dsh, chat, site, task, run_settings):
    run_settings(stepSeconds=2, graceSeconds=6)
    site.pages["/slow"] = Reply({}, delay=60)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    when(lambda: site.calls, lambda: threading.Event().wait(3) or dsh.wait(dsh.driver.stop(chat.session)))
    records = start(chat, "/test-run cases.txt", submit(case("c1", GET), case("c2", GET)), ask_for("/slow"), ask_for())
    assert (records.statuses, site.calls) == (["ERROR", "CANCELLED"], ["GET /slow"])


def test_a_browser_that_crashes_is_replaced_for_the_next_instance(dsh, chat, site, task):
    def after_a_crash():
        (claim,) = dsh.home.glob("testing/active/*.json")
        ((pid, _),) = json.loads(claim.read_bytes())["browsers"]
        (browser := psutil.Process(pid)).kill()
        eventually(lambda: has_ended(browser))
        threading.Event().wait(1)
        return look

    look = step("s1", act("navigate", url="/"), *ask_for()[1:-1])
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    records = start(chat, "/test-run cases.txt", submit(case("c1", GET), case("c2", GET)), look, after_a_crash)
    assert records.statuses == ["PASS", "PASS"]


def test_a_plan_that_is_approved_during_a_quarantine_does_not_run(dsh, chat, site, task):
    def review():
        RunRegistry(dsh.home / "testing").impose(RunResources(folder="run-elsewhere"), Text.plain("It hangs"))
        return True

    dsh.reply = review
    assert (start(chat, f"/test-plan {task}", PLAN, ask_for()).statuses, site.calls) == (["BLOCKED"], [])


def test_a_secret_can_be_named_in_an_answer(dsh, chat, site, task):
    dsh.reply = "Use ${secret:DEEPSEEK_BASE_URL}"
    sending = request("r", "/item", auth={"token": "${secret:DEEPSEEK_BASE_URL}"})
    start(
        chat,
        f"/test {task}",
        Call("test_ask", {"question": "Token?"}),
        PLAN,
        step("s1", bind(1, "r.status", 200), sending),
    )
    assert site.received[0].headers["authorization"] == f"Bearer {dsh.env['DEEPSEEK_BASE_URL']}"


def test_planning_over_its_budget_is_an_error(chat, task, run_settings):
    run_settings(planningSeconds=0.5)
    assert start(chat, f"/test {task}", lambda: threading.Event().wait(3) or PLAN).statuses == ["ERROR"]


def test_a_write_that_does_not_settle_brings_quarantine(dsh, chat, site, task, run_settings):
    run_settings(graceSeconds=0.5)
    site.pages["/slow"] = Reply({}, delay=60)
    when(lambda: site.calls, lambda: dsh.wait(dsh.driver.stop(chat.session)))
    records = start(chat, f"/test {task}", WITH_CLEANUP, ask_for("/slow", "POST"), CLEAN)
    results = records.results
    assert (results["complete"], records.statuses, site.calls) == (False, ["ERROR"], ["POST /slow"])
    assert results["instances"][0]["steps"][0]["operations"][0]["state"] == "unknown"

    site.go.set()
    eventually(lambda: "operation.late" in [event["type"] for event in records.events])
    assert dsh.cli("report", records.folder.name, cwd=chat.workspace).returncode == 0
    assert json.loads((records.folder / "results-rebuilt.json").read_bytes()) == results

    other = dsh.chat()
    assert other.call("echo fine").text.strip() == "fine"
    assert records.folder.name in other.say(f"/test {task}").error
    assert dsh.cli("release").returncode == 1
    statement = {
        "operator": "QA",
        "external_stopped": True,
        "environment_reset": False,
        "details": "x",
        "evidence": "y",
    }
    for is_reset, code in ((False, 2), (True, 0)):
        (chat.workspace / "ok.json").write_text(json.dumps(statement | {"environment_reset": is_reset}))
        assert dsh.cli("release", "ok.json", cwd=chat.workspace).returncode == code
    assert any("QA" in file.read_text() for file in dsh.home.glob("testing/release-*.json"))
    assert start(chat, f"/test {task}", PLAN, ask_for()).statuses == ["PASS"]


def test_after_kill_9_the_report_rebuilds_as_incomplete(dsh, chat, site, task):
    site.pages["/slow"] = Reply({}, delay=60)
    sidecar, children, refused = dsh.sidecar, [], []

    def kill():
        children.extend(sidecar.children(recursive=True))
        refused.append(dsh.cli("report", Records.latest(chat.workspace).folder).stderr)
        sidecar.kill()

    when(lambda: "POST /slow" in site.calls, kill)
    calls = step("s1", act("navigate", url="/"), bind(1, "r.status", 200), request("r", "/slow", "POST"))
    records = start(chat, f"/test {task}", WITH_CLEANUP, calls, Call.bash("touch escaped"))
    eventually(lambda: all(map(has_ended, children)))
    assert children
    assert "still running" in refused[0]
    assert not (chat.workspace / "escaped").exists()

    with (records.folder / "events.jsonl").open("ab") as ledger:
        ledger.write(b'{"version": 1, "se')
    originals = contents(records.folder)
    assert "incomplete" in dsh.cli("report", records.folder.name, cwd=chat.workspace).stdout
    rebuilt = json.loads((records.folder / "results-rebuilt.json").read_bytes())
    assert (rebuilt["complete"], rebuilt["instances"][0]["status"]) == (False, "ERROR")
    assert originals.items() <= contents(records.folder).items()

    assert "quarantined" in chat.say(f"/test {task}").error
    assert site.calls == ["GET /", "POST /slow"]
    assert dsh.cli("release", "--yes").returncode == 0
    assert start(chat, f"/test {task}", PLAN, ask_for()).statuses == ["PASS"]


def test_what_cannot_be_recorded_is_not_sent(dsh, chat, site, task):
    def after_losing_the_ledger():
        (Records.latest(chat.workspace).folder / "events.jsonl").unlink()
        return ask_for(method="POST")

    start(chat, f"/test {task}", PLAN, after_losing_the_ledger, ask_for(method="POST"))
    eventually(lambda: "could not be recorded" in chat.history)
    assert site.calls == []
    assert dsh.cli("release", "--yes").returncode == 0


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


class TestTheCommandLine:
    @pytest.fixture
    def cases(self, chat, task):
        (chat.workspace / "cases.txt").write_text(task)

    @pytest.mark.usefixtures("cases")
    @pytest.mark.parametrize(("reply", "code"), [(ask_for("/missing"), 1), (give_up(), 3)])
    def test_exit_codes(self, dsh, chat, reply, code):
        dsh.model.untagged = dsh.model.script(PLAN, reply)
        assert dsh.cli("test", "cases.txt", cwd=chat.workspace).returncode == code
        assert dsh.cli("test", "none.txt", cwd=chat.workspace).returncode == 2

    @pytest.mark.usefixtures("cases")
    def test_ctrl_c_runs_the_clean_up(self, dsh, chat, site, run_settings):
        run_settings(graceSeconds=0.5)
        site.pages["/slow"] = Reply({}, delay=60)
        slow = step("s1", act("navigate", url="/"), bind(1, "r.status", 200), request("r", "/slow"))
        dsh.model.untagged = dsh.model.script(WITH_CLEANUP, slow, step("z1", act("navigate", url="/?clean")))
        command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--dsh-home", dsh.home]
        with subprocess.Popen(command, cwd=chat.workspace, env=os.environ | dsh.env, start_new_session=True) as process:
            eventually(lambda: "GET /slow" in site.calls)
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == 3
        assert (Records.latest(chat.workspace).statuses, site.calls[-1]) == (["CANCELLED"], "GET /?clean")

    def test_workers_run_instances_at_once_each_with_its_own_cookies(self, dsh, chat, site):
        both = threading.Barrier(2)
        site.pages["/"] = lambda _: Reply("<h1>Hi</h1>", 200 if both.wait(20) >= 0 else 500, {"set-cookie": "seen=1"})
        (chat.workspace / "cases.txt").write_text(f'Open {site.origin} (${{n}}). The heading is "Hi"')
        (chat.workspace / "d.csv").write_text("n\n1\n2\n3\n4\n")
        look = step("s1", act("navigate", url="/"), bind(1, "h", "Hi"), capture("h", "text", {"role": "heading"}))
        dsh.model.untagged = dsh.model.script(
            submit(case("c1", planned("Open ${n}", 'The heading is "Hi"'))), *[look] * 4
        )
        done = dsh.cli("test", "cases.txt", "--data", "d.csv", "--workers", 2, cwd=chat.workspace)
        assert (done.returncode, done.stderr, "all 4 PASS" in done.stdout) == (0, "", True)
        assert ["cookie" in received.headers for received in site.received] == [False] * 4

    def test_listing_starts_no_host_and_prints_anything(self, dsh, chat):
        (chat.workspace / "cases.md").write_text("Shop\n\n- Buy ${名称} 🍵\n", encoding="utf-8")
        (chat.workspace / "d.csv").write_bytes("名称;n\r\n绿茶;007\r\n".encode("gbk"))
        env = dsh.env | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
        command = [sys.executable, "-m", "handrail", "test", "cases.md", "--data", "d.csv", "--list", "--json"]
        listed = json.loads(subprocess.check_output(command, cwd=chat.workspace, env=os.environ | env))
        params = {"名称": "绿茶", "n": "007"}
        assert listed == {
            "instances": [{"id": "c1r1", "case": 1, "row": 1, "params": params, "task": "Shop\n\nBuy 绿茶 🍵"}]
        }
        assert not (chat.workspace / "artifacts").exists()

    def test_a_long_run_has_a_linear_ledger(self, dsh, chat, site, size):
        def ledger_bytes(count):
            (chat.workspace / "d.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(count)))
            replies = [ask_for() * 10] * (count // 10)
            dsh.model.untagged = dsh.model.script(submit(case("c1", planned("Get ${n}", CHECK))), *replies)
            done = dsh.cli("test", "cases.txt", "--data", "d.csv", "--record", cwd=chat.workspace, timeout=900)
            assert f"all {count} PASS" in done.stdout
            return (Records.latest(chat.workspace).folder / "events.jsonl").stat().st_size

        (chat.workspace / "cases.txt").write_text(f"Get {site.origin}/item?n=${{n}}. {CHECK}.")
        count = size(100, 1000)
        assert ledger_bytes(count) < 10.5 * ledger_bytes(count // 10)
