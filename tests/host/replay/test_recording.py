"""What a run records on the real host, and which cases and rows a recording then serves."""

import re
import subprocess
import sys

import pytest

from handrail.api import UserError
from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, claim, planned, request, step, submit
from tests.host.replay.project import OPEN, STATUS, get, getting
from tests.host.runs import AT_ONCE, Records, on_request, start
from tests.site import Reply
from tests.waiting import TIMEOUT


def test_editing_a_case_sends_only_that_case_to_the_model(project, site):
    def cases(second):
        return [
            f"Get {site.origin}/{path} with the password pass{n}word. {STATUS}."
            for n, path in enumerate(["a", second, "c"])
        ]

    def sending(path, secret):
        return step("s1", bind(1, "r.status"), request("r", path, auth={"token": f"${{secret:{secret}}}"}))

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
    assert [(received.path, received.headers.get("authorization")) for received in site.received] == [
        ("/a", "Bearer pass0word"),
        ("/d", None),
        ("/c", "Bearer pass2word"),
    ]
    assert (records.results["modelCalls"], records.results["totals"]["replayed"]) == (4, 2)
    assert (project.recordings[::2], "/d." in project.recordings[1]["case"]) == ([first, third], True)
    assert not re.search(r"pass\dword", project.file.read_text())


def test_one_recording_serves_all_rows_and_a_row_with_another_path_has_its_own(dsh, project, site):
    site.pages |= {"/find": lambda asked: {"q": asked.path}, "/all": {}}
    task = f"Search {site.origin} for ${{word}}, one result a page, on page ${{page}}. {STATUS}."
    project.write(task, rows="word,page\ntea,1\nR&D,2\n*,3\n")
    paths = ["/find?q=tea&limit=1&page=1", "/find?q=R%26D&limit=1&page=2", "/all?page=3"]
    searching = planned("Search for ${word} on page ${page}", STATUS)
    project.record(submit(case("c1r1 c1r2", searching), case("c1r3", searching)), *map(get, paths))
    assert [received.path for received in site.received] == paths
    assert [recording.get("when") for recording in project.recordings] == [None, [{"word": "*", "page": "3"}]]

    project.write(task, rows="page,word\n3,*\n1,tea\n7,绿茶 #1\n")
    site.received.clear()
    dsh.questions.clear()
    records = project.say()
    assert [received.path for received in site.received] == [
        paths[2],
        paths[0],
        "/find?q=%E7%BB%BF%E8%8C%B6%20%231&limit=1&page=7",
    ]
    assert (records.statuses, records.script.requests, len(dsh.questions)) == (["PASS"] * 3, 0, 1)
    assert "all 3 PASS" in project.chat.said.text or "3 个实例全部通过" in project.chat.said.text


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
    project.chat.say(line)  # "Request changes" only closes the card, and the changes come as a message.
    assert site.calls == []
    dsh.reply = True
    records = start(project.chat, "Get it slowly.", plan, step("s1", request("slowly", "/"), *get()[1:-1]))
    assert (records.statuses, site.calls) == (["PASS"], ["GET /", "GET /item"])
    site.received.clear()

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
            step("s1", bind(1, "r.status"), request("r", path, "POST")) + step("z1", request("d", gone, "DELETE"))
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
    check = claim('The heading is "Hello"', "Hello")
    ways = {
        "with the password ${secret:DEEPSEEK_BASE_URL}": "${secret:DEEPSEEK_BASE_URL}",
        "with the password Zq7&w0rd": "${secret:1}",
        "with a wrong one": "Invented9!",
        "as tester / hunterhunter": "hunterhunter",
        "用 lee / 4fox4fox 登录": "4fox4fox",
        "as kim / abc": "abc",
    }
    project.write(*(f"At {site.origin}, sign in {way}. {check}." for way in ways))
    looking = [act("click", {"text": "Go"}), bind(1, "it"), capture("it", "text", {"role": "h1"})]
    project.record(
        submit(*(case(f"c{n}", planned("Sign in", check)) for n in range(1, 7))),
        *(step("s1", OPEN, act("type", {"css": "input"}, text=text), *looking) for text in ways.values()),
    )
    assert "Write that as ${secret:NAME}" in project.chat.said.text
    written = project.file.read_text() + project.suite(only=["c1", "c2", "c3", "c4", "c5"]).export()
    secrets = dsh.env["DEEPSEEK_BASE_URL"], "w0rd", "Invented", "hunter", "4fox", "kim"
    assert ([secret for secret in secrets if secret in written], "SECRET_TYPED_" in written) == ([], True)
    cases = project.folder / "cases.txt"
    cases.write_text(cases.read_text("utf-8").replace("hunterhunter", "changed"), "utf-8")
    site.received.clear()
    assert project.replay() == ["PASS"] * 5 + ["BLOCKED"]
    sent = [received.body for received in site.received if received.method == "POST"]
    assert (sent[1], bool(re.fullmatch(r"p=[A-Z][a-z]{7}\d(%..|.)", sent[2]))) == ("p=Zq7%26w0rd", True)
    assert sent[3:] == ["p=changed", "p=4fox4fox"]
    assert "4fox" not in project.outcome.results_file.read_text("utf-8")


def test_an_added_check_is_replayed_too(project, site):
    project.write(f"Get {site.origin}/item. {STATUS}. Also, the stock is 3.")
    more = {"instances": ["c1"], "required": True, "post_hoc": False, "after": "s1"}
    adding = Call("test_propose_checkpoint", {"check": claim("the stock is 3", 3), **more})
    plan = submit(case("c1", planned("Get the item with its stock of 3", STATUS)))
    records = project.say(plan, [*get()[:-1], adding, FINISH], step("x1", bind(1, "s1.r.body.stock")))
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
    run_settings(graceSeconds=AT_ONCE)
    project.write(task, f"Get {site.origin}/item. {STATUS}." if is_mixed else task)
    site.pages["/slow"], site.received[:] = Reply({}, is_held=True), []
    if is_mixed:
        on_request(site, "GET /slow", lambda: dsh.wait(dsh.driver.stop(project.chat.session)))
        records = project.say(getting("c2"), get())
    else:
        command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--dsh-home", dsh.home]
        with subprocess.Popen(command, cwd=project.folder) as process:
            site.wait_for("GET /slow")
            process.terminate()
            assert process.wait(TIMEOUT) == 3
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
