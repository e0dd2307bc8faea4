"""A run that is cut short on the real host: stops, budgets, crashes and quarantine."""

import json
import re
from functools import partial
from pathlib import Path

import psutil
import pytest

from handrail.core.language import Text
from handrail.dsh.launch import LAUNCHED_ID
from handrail.rehearsal import Call
from handrail.rehearsal.testing import act, bind, case, planned, request, step, submit
from handrail.testing.settings import RunSettings
from handrail.testing.store.quarantine import RunRegistry, RunResources
from tests.host.harness import contents, has_ended, running
from tests.host.item_case import CLEAN, GET, PLAN, WITH_CLEANUP, ask_for, task_at
from tests.host.loop_clock import LoopClock
from tests.host.runs import AT_ONCE, PATIENT, Records, on_request, start
from tests.site import Reply
from tests.waiting import eventually

DEFAULTS = RunSettings()
GRACE = PATIENT["graceSeconds"]


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    return LoopClock(tmp_path_factory.mktemp("clock"))


@pytest.fixture(scope="module")
def dsh(tmp_path_factory, clock):
    rows = [{"id": LAUNCHED_ID, "config": {"python": str(clock.python)}}]
    with running(tmp_path_factory.mktemp("host"), env=clock.env, rows=rows) as host:
        yield host


@pytest.fixture(autouse=True)
def run_settings(run_settings):
    """However far a test moves the clock, a held request does not time out by itself."""
    write = partial(run_settings, loadSeconds=3600)
    write()
    return write


@pytest.fixture
def chat(dsh):
    return dsh.chat()


@pytest.fixture
def task(site):
    return task_at(site)


def stop(chat):
    """Presses Stop, and waits until the run has taken note."""
    chat.dsh.wait(chat.dsh.driver.stop(chat.session))
    Records.latest(chat.workspace).wait_for("run.stopped")


def test_an_answer_counts_as_the_persons_words_and_takes_from_no_budget(dsh, chat, site, clock):
    def answer():
        clock.advance(DEFAULTS.planning_seconds)
        return f"It is at {site.origin}, and the status is 200."

    dsh.reply = answer
    question = Call("test_ask", {"question": "Where, and what should happen?"})
    records = start(chat, "/test Get the item", PLAN, question, PLAN, ask_for())
    assert "is not in the case" in records.refusals[0]
    assert records.statuses == ["PASS"]


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_stop_during_a_request_runs_the_clean_up(dsh, chat, site, task, clock, method):
    """A read is given up after the grace period, and a write is waited for."""

    def interrupt():
        stop(chat)
        if method == "GET":
            clock.advance(GRACE)
        else:
            site.go.set()

    site.pages["/slow"] = Reply({}, is_held=True)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    on_request(site, f"{method} /slow", interrupt)
    plans = submit(*(case(name, GET, planned("Go on"), cleanup=[planned("Delete")]) for name in ("c1", "c2")))
    records = start(chat, "/test-run cases.txt", plans, ask_for("/slow", method), step("s2", request("r", "/")), CLEAN)
    assert (records.statuses, site.calls) == (["CANCELLED"] * 2, [f"{method} /slow", "DELETE /item"])
    assert records.steps() == {"s1": "CANCELLED", "s2": "CANCELLED", "z1": "SUCCEEDED"}
    assert records.results["complete"]
    assert not (dsh.home / "testing/quarantine.json").exists()


def test_a_second_stop_ends_the_clean_up(chat, site, task, run_settings):
    run_settings(graceSeconds=AT_ONCE)
    site.pages["/slow"] = site.pages["/slower"] = Reply({}, is_held=True)
    on_request(site, "GET /slow", lambda: stop(chat))
    on_request(site, "GET /slower", lambda: stop(chat))
    clean = step("z1", request("first", "/slower"), request("gone", "/item", "DELETE"))
    records = start(chat, f"/test {task}", WITH_CLEANUP, ask_for("/slow"), clean)
    assert (records.statuses, site.calls) == (["ERROR"], ["GET /slow", "GET /slower"])
    assert records.steps() == {"s1": "CANCELLED", "z1": "ERROR"}


def test_a_step_over_its_budget_is_an_error_and_the_run_goes_on(chat, site, task, run_settings, clock):
    run_settings(graceSeconds=AT_ONCE)
    on_request(site, "GET /slow", lambda: clock.advance(DEFAULTS.step_seconds))
    site.pages["/slow"] = Reply({}, is_held=True)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    plans = submit(case("c1", GET, cleanup=[planned("Delete")]), case("c2", GET))
    records = start(chat, "/test-run cases.txt", plans, ask_for("/slow"), CLEAN, ask_for())
    assert (records.statuses, site.calls) == (["ERROR", "PASS"], ["GET /slow", "DELETE /item", "GET /item"])
    assert "step.timed_out" in [event["type"] for event in records.events]


def test_stop_counts_while_a_step_is_being_timed_out(chat, site, task, clock):
    def stop_in_the_grace_period():
        clock.advance(DEFAULTS.step_seconds)
        stop(chat)
        clock.advance(GRACE)

    site.pages["/slow"] = Reply({}, is_held=True)
    (chat.workspace / "cases.txt").write_text(f"{task}\n{task}\n")
    on_request(site, "GET /slow", stop_in_the_grace_period)
    records = start(chat, "/test-run cases.txt", submit(case("c1", GET), case("c2", GET)), ask_for("/slow"), ask_for())
    assert (records.statuses, site.calls) == (["ERROR", "CANCELLED"], ["GET /slow"])


def test_a_browser_that_crashes_is_replaced_for_the_next_instance(dsh, chat, site, task):
    def after_a_crash():
        (claim,) = dsh.home.glob("testing/active/*.json")
        ((pid, _),) = json.loads(claim.read_bytes())["browsers"]
        browser = psutil.Process(pid)
        profile = Path(re.search(r"--user-data-dir=(\S+)", " ".join(browser.cmdline()))[1])
        browser.kill()
        # Playwright removes the profile once it has reported the crash.
        eventually(profile.exists, equals=False)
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


def test_planning_over_its_budget_is_an_error(chat, task, clock):
    def late_plan():
        clock.advance(DEFAULTS.planning_seconds)
        return PLAN

    (instance,) = start(chat, f"/test {task}", late_plan).results["instances"]
    assert instance["status"] == "ERROR"
    assert "planning took more than" in json.dumps(instance)


def test_a_write_that_does_not_settle_brings_quarantine(dsh, chat, site, task, run_settings):
    run_settings(graceSeconds=AT_ONCE)
    site.pages["/slow"] = Reply({}, is_held=True)
    on_request(site, "POST /slow", lambda: stop(chat))
    records = start(chat, f"/test {task}", WITH_CLEANUP, ask_for("/slow", "POST"), CLEAN)
    results = records.results
    assert (results["complete"], records.statuses, site.calls) == (False, ["ERROR"], ["POST /slow"])
    assert results["instances"][0]["steps"][0]["operations"][0]["state"] == "unknown"

    site.go.set()
    records.wait_for("operation.late")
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
    site.pages["/slow"] = Reply({}, is_held=True)
    sidecar, children, refused = dsh.sidecar, [], []

    def kill():
        children.extend(sidecar.children(recursive=True))
        refused.append(dsh.cli("report", Records.latest(chat.workspace).folder).stderr)
        sidecar.kill()

    on_request(site, "POST /slow", kill)
    calls = step("s1", act("navigate", url="/"), bind(1, "r.status"), request("r", "/slow", "POST"))
    records = start(chat, f"/test {task}", WITH_CLEANUP, calls, Call.bash("touch escaped"))
    eventually(lambda: [child for child in children if not has_ended(child)], equals=[])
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
    eventually(lambda: chat.history, lambda history: "could not be recorded" in history)
    assert site.calls == []
    assert dsh.cli("release", "--yes").returncode == 0
