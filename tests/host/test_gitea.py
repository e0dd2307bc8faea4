"""The examples, on the real host, Chromium and Gitea."""

import json
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pytest

from benchmarks import flow
from handrail.api import Suite
from handrail.rehearsal.testing import act, bind, case, claim, planned, read, request, step, submit
from tests.gitea import PASSWORD, gitea
from tests.host.harness import handrail, running
from tests.host.runs import PATIENT, Records, assert_is_the_example, copy_examples, plain_pytest, ref, start

EXAMPLES = Path(__file__).parents[2] / "examples/gitea"
USUAL = "http://localhost:3000"
SECRET = "${secret:GITEA_PASSWORD}"
ISSUES = "/api/v1/repos/tester/demo/issues"

WORDS = {
    "": {
        "boxes": [
            claim("a user name box", None, "shown", "the user name box"),
            claim("a password box", None, "shown", "the password box"),
            claim('a "Sign In" button', "Sign In", "shown", "a button"),
        ],
        "title": "Printer on fire",
        "heading": claim("heading contains", "Printer on fire", "contains", "the heading"),
        "status": ("status is {}", "the status"),
        "list": [
            claim("X-Total-Count is 3", 3, subject="the header X-Total-Count"),
            claim('state is "open"', "open", subject="the issues' states", every=True),
        ],
        "message": claim("message is not empty", "", "neq", "the message"),
        "page": ("${page}", claim("is ${titles}", "${titles}", subject="the list of titles")),
    },
    ".zh": {
        "boxes": [
            claim("用户名输入框", None, "shown", "用户名输入框"),
            claim("密码输入框", None, "shown", "密码输入框"),
            claim("“Sign In”按钮", "Sign In", "shown", "按钮"),
        ],
        "title": "打印机着火了",
        "heading": claim("大标题包含", "打印机着火了", "contains", "页面大标题"),
        "status": ("状态码为 {}", "状态码"),
        "list": [
            claim("X-Total-Count 为 3", 3, subject="响应头 X-Total-Count"),
            claim("每个工单的 state 都是“open”", "open", subject="工单的 state", every=True),
        ],
        "message": claim("message 不为空", "", "neq", "message"),
        "page": ("${页码}", claim("标题列表为 ${标题}", "${标题}", subject="标题列表")),
    },
}


def status_is(words, code):
    quote, subject = words["status"]
    return claim(quote.format(code), code, subject=subject)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with gitea(tmp_path_factory.mktemp("gitea")) as client:
        yield client


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    with running(tmp_path_factory.mktemp("host"), env={"GITEA_PASSWORD": PASSWORD}) as host:
        yield host


@pytest.fixture
def chat(dsh, server):
    chat = dsh.chat()
    copy_examples(EXAMPLES, chat.workspace, USUAL, server.origin, recordings=False)
    yield chat
    for recording in chat.workspace.glob("*.replay.json"):
        assert_is_the_example(recording, EXAMPLES, USUAL, server.origin)


@pytest.mark.parametrize("language", WORDS)
def test_signing_in_and_creating_an_issue(dsh, chat, server, language):
    words, model, seen = WORDS[language], dsh.model, []
    title = words["title"]
    boxes = [("textbox", "Username or Email Address *"), ("textbox", "Password"), ("button", "Sign In")]
    creating = [planned("Open sign-in"), planned("Sign in"), planned("Open a new issue"), planned(f"Create {title}")]

    def clean_up():
        seen.extend(issue["title"] for issue in server.get("/repos/tester/demo/issues").json())
        auth = {"user": "tester", "password": SECRET}
        return step(
            "z1", request("list", ISSUES), request("gone", ISSUES + "/${z1.list.body.0.number}", "DELETE", auth=auth)
        )

    records = start(
        chat,
        f"/test-run browser{language}.md",
        submit(
            case("c1", planned("Open the sign-in page", *words["boxes"])),
            case("c2", *creating, planned("Look", words["heading"]), cleanup=[planned("Delete the issue")]),
        ),
        step(
            "s1",
            act("navigate", url="/user/login"),
            *(read(n, {"role": role, "name": name}) for n, (role, name) in enumerate(boxes, 1)),
        ),
        step("s1", act("navigate", url="/user/login")),
        lambda: step(
            "s2",
            act("type", ref(model, 'textbox "Username'), text="tester"),
            act("type", ref(model, 'textbox "Password'), text=SECRET),
            act("click", ref(model, 'button "Sign In')),
        ),
        step("s3", act("navigate", url="/tester/demo/issues/new")),
        lambda: step(
            "s4",
            act("type", ref(model, 'textbox "Title'), text=title),
            act("click", ref(model, 'button "Create Issue')),
        ),
        lambda: step("s5", read(1, ref(model, "h1"))),
        clean_up,
    )
    assert (records.refusals, records.statuses) == ([], ["PASS", "PASS"])
    assert seen[0] == title
    assert [issue["title"] for issue in server.get("/repos/tester/demo/issues").json()] == ["gamma", "beta", "alpha"]
    assert records.results["instances"][1]["steps"][4]["checks"][0]["actual"].startswith(f"{title} #")
    assert ("全部通过" if language else "all 2 PASS") in chat.said.text
    everything = records.text() + json.dumps(list(model.requests), ensure_ascii=False) + dsh.log
    assert SECRET in everything
    assert not [form for form in (PASSWORD, quote(PASSWORD, safe=""), "w0rd") if form in everything]


def test_the_benchmarks_flow_takes_no_more_requests_than_its_goal(server, tmp_path_factory):
    # Chromium's socket lies below it, and this test's own folder has too long a name for that.
    turns, _ = flow.ours(tmp_path_factory.mktemp("flow"), server.origin)
    (made,) = (issue for issue in server.get("/repos/tester/demo/issues").json() if issue["title"] == flow.TITLE)
    server.delete(f"/repos/tester/demo/issues/{made['number']}").raise_for_status()
    assert turns <= 9


def api_replies(words):
    status = partial(status_is, words)
    return [
        submit(
            case("c1", planned("List the issues", status(200), *words["list"])),
            case("c2", planned("Ask for a missing repository", status(404))),
            case("c3", planned("Ask for the user", status(401), words["message"])),
        ),
        step(
            "s1",
            bind(1, "r.status"),
            bind(2, "r.headers.X-Total-Count"),
            bind(3, "r.body.*.state"),
            request("r", ISSUES),
        ),
        step("s1", bind(1, "r.status"), request("r", "/api/v1/repos/tester/nope")),
        step("s1", bind(1, "r.status"), bind(2, "r.body.message"), request("r", "/api/v1/user")),
    ]


def page_replies(words):
    page, titles = words["page"]
    return [
        submit(case("c1", planned(f"Get page {page}", status_is(words, 200), titles))),
        step("s1", bind(1, "r.status"), bind(2, "r.body.*.title"), request("r", f"{ISSUES}?limit=1&page=1")),
    ]


@pytest.mark.parametrize("language", WORDS)
def test_three_api_cases(chat, language):
    records = start(chat, f"/test-run api{language}.md", *api_replies(WORDS[language]))
    assert (records.refusals, records.statuses) == ([], ["PASS"] * 3)
    assert not list(records.folder.glob("evidence/*.jpg"))


@pytest.mark.parametrize("language", WORDS)
def test_one_template_over_four_rows(dsh, chat, language):
    dsh.reply = True
    records = start(chat, f"/test-data pages{language}.csv --file pages{language}.txt", *page_replies(WORDS[language]))
    assert (records.refusals, records.statuses) == ([], ["PASS"] * 4)
    (review,) = dsh.questions
    assert all(f"limit=1&page={page}" in review and f"c1r{page}" in review for page in (1, 2, 3, 4))


def test_the_command_line_runs_the_same_with_no_review(dsh, chat):
    dsh.model.untagged = script = dsh.model.script(*page_replies(WORDS[""]))
    done = dsh.cli("test", "pages.txt", "--data", "pages.csv", "--json", cwd=chat.workspace)
    assert (done.returncode, done.stderr) == (0, "")
    assert [instance["status"] for instance in json.loads(done.stdout)["instances"]] == ["PASS"] * 4
    assert (script.requests, Records.latest(chat.workspace).results["modelCalls"]) == (2, 4)
    assert Records.latest(chat.workspace).results["outputTokens"] > 0


@pytest.fixture
def recorded(server, tmp_path):
    """Runs a committed example where there is no model, no key and no DSH home."""
    copy_examples(EXAMPLES, tmp_path, USUAL, server.origin)

    def run(*args):
        env = {"GITEA_PASSWORD": PASSWORD, "DSH_HOME": str(tmp_path / "home"), "DEEPSEEK_API_KEY": ""}
        done = handrail("test", *args, "--json", cwd=tmp_path, env=env)
        results = json.loads(done.stdout)
        assert (results["modelCalls"], results["totals"]["replayed"]) == (0, results["totals"]["instances"])
        assert [path.name for path in (tmp_path / "home").iterdir()] == ["testing"], "a host was started"
        return done.returncode, [
            check for instance in results["instances"] for step in instance["steps"] for check in step["checks"]
        ]

    return run


def test_the_recorded_examples_replay_with_no_model_and_read_fresh_values(recorded, server, size):
    for language in size([""], WORDS):
        replay_the_examples(recorded, server, language)


def replay_the_examples(recorded, server, language):
    pages = f"pages{language}.txt", "--data", f"pages{language}.csv"
    assert [recorded(*pages)[0], recorded(f"api{language}.md")[0]] == [0, 0]
    number = server.post("/repos/tester/demo/issues", json={"title": "delta"}).json()["number"]
    (code, checks), (other_code, other_checks) = recorded(f"api{language}.md"), recorded(*pages)
    server.delete(f"/repos/tester/demo/issues/{number}").raise_for_status()
    assert (code, checks[1]["actual"], other_code, other_checks[1]["actual"]) == (1, "4", 1, ["delta"])

    code, checks = recorded(f"browser{language}.md")
    assert (code, checks[-1]["actual"]) == (0, f"{WORDS[language]['title']} #{number + 1}")
    assert [issue["title"] for issue in server.get("/repos/tester/demo/issues").json()] == ["gamma", "beta", "alpha"]


def test_a_replayed_clean_up_deletes_nothing_that_the_test_did_not_make(server, tmp_path, monkeypatch):
    copy_examples(EXAMPLES, tmp_path, USUAL, server.origin)
    file = tmp_path / "browser.md.replay.json"
    # An element that is not there would be waited for. This target is refused at once.
    file.write_text(file.read_text().replace('"Create Issue"', '""'))
    (tmp_path / "testing.config.json").write_text(json.dumps(PATIENT))
    monkeypatch.setenv("GITEA_PASSWORD", PASSWORD)
    outcome = Suite("browser.md", only=["c2"], replay="strict", workspace=tmp_path, dsh_home=tmp_path).run()
    assert (outcome.totals["ERROR"], "may not be what this test made" in outcome.summary) == (1, True)
    assert [issue["title"] for issue in server.get("/repos/tester/demo/issues").json()] == ["gamma", "beta", "alpha"]


@pytest.mark.long
def test_the_exported_examples_pass_under_plain_pytest(server, tmp_path):
    copy_examples(EXAMPLES, tmp_path, USUAL, server.origin)
    for name, *files in [("browser", "browser.zh.md"), ("api", "api.md"), ("pages", "pages.txt", "pages.csv")]:
        source = Suite(*files, workspace=tmp_path, dsh_home=tmp_path).export()
        (tmp_path / f"test_{name}.py").write_text(source, encoding="utf-8")
    done = plain_pytest(tmp_path, env={"GITEA_PASSWORD": PASSWORD})
    assert "9 passed" in done.stdout, done.stdout
    assert [issue["title"] for issue in server.get("/repos/tester/demo/issues").json()] == ["gamma", "beta", "alpha"]
