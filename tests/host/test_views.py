"""Handrail's sidebar, settings and routes in the host's page."""

import json
import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call
from handrail.testing.report.page import policy
from tests.host.accessibility import assert_accessible
from tests.host.harness import sidecar_of
from tests.host.page import (
    double_click,
    open_settings,
    open_sidebar,
    open_workspace,
    press,
    send,
    session_of,
    until_idle,
    view,
)
from tests.waiting import eventually
from tests.world import write_files

MARKUP = "<img src=x onerror=alert(1)>"
RUN = "run-20270101-000000-abcdef"


@pytest.fixture
def workspace(app, page, tmp_path):
    (workspace := tmp_path / f"project {tmp_path.name[5:25]}").mkdir()
    open_workspace(page, app[2], workspace)
    return workspace


@pytest.fixture
def client(app):
    """Logged in."""
    with httpx.Client(base_url=app[2].partition("?")[0], trust_env=False, timeout=60) as client:
        client.get(app[2])
        yield client


@pytest.mark.long
def test_a_commands_result_shows_in_a_blank_conversation(app, page, workspace):
    replies = view(page, "replies")
    assert_accessible(page, "guard-banner")
    send(page, "/guard status")
    expect(replies).to_contain_text("Guard: on")
    send(page, f"/test-run '{MARKUP}.md'")
    expect(replies).to_contain_text(re.compile(f"Error.*There is no file .*{re.escape(MARKUP)}", re.DOTALL))
    assert replies.locator("img").count() == 0
    assert_accessible(page, "replies")
    send(page, app[1].script("Hello.").prompt)
    expect(replies.locator("section")).to_have_count(0)
    expect(page.locator("[data-chat-flow-kind=command]")).to_have_count(2)
    open_sidebar(page)
    error = page.locator("[data-handrail-reply=test-run] p")
    expect(error).to_contain_text(MARKUP)
    assert error.evaluate("words => words.scrollWidth <= words.clientWidth && !words.childElementCount")
    assert_accessible(page, "[data-handrail-reply]")


def test_the_sidebar_tells_the_story_and_undoes_a_turn(app, page, workspace):
    home, model, *_ = app
    write_files(workspace, {f"{MARKUP}/a.txt": f"{MARKUP}\n"})
    (workspace / "notes.txt").write_bytes(notes := "第一行\n第二行，保持不变的内容。\n".encode("gbk"))
    calls = [f"rm -r {home}/sessions # token=hunter2hunter2", f"rm -r '{MARKUP}'", "echo more >> notes.txt"]
    expect(view(page, "guard-banner")).to_contain_text("Handrail is on")
    send(page, prompt := model.script(*map(Call.bash, calls), "All done.").prompt)
    open_sidebar(page)
    press(page.locator("[data-approval-key]"), "Allow once")
    expect(page.get_by_text("All done.")).to_be_visible()
    until_idle(page)
    timeline, checkpoints, storage = (view(page, name) for name in ("timeline", "checkpoints", "storage"))
    expect(timeline.locator("li")).to_have_text(
        [
            re.compile(f"You said yes.*It would destroy .*{re.escape(MARKUP)}", re.DOTALL),
            re.compile(r"Stopped.*token=\*\*\*", re.DOTALL),
        ]
    )

    expect(view(page, "protection").locator(".tag")).to_have_text("On")
    expect(timeline.locator("article")).to_contain_text(re.compile(f"{re.escape(prompt)}.*3 changed", re.DOTALL))
    press(storage, "Inspect")
    expect(storage).to_contain_text(re.compile(r"Session folders: \d+ \(conversations [1-9]"))
    assert_accessible(page, "opener", "protection", "requests", "timeline", "test-overview", "storage")
    timeline.get_by_role("button", name="Review and undo").press("Enter")
    expect(checkpoints.locator(".removed")).to_have_text("-more")
    expect(checkpoints.locator(".added")).to_have_text(f"+{MARKUP}")
    expect(checkpoints).to_contain_text("第二行")
    assert page.locator("[data-handrail-place] img").count() == 0
    assert_accessible(page, "checkpoints")
    page.emulate_media(color_scheme="dark")
    assert_accessible(page, "checkpoints")

    edited = (workspace / "notes.txt").read_bytes()
    (workspace / "notes.txt").write_text("the person's own")
    press(checkpoints, "Undo")
    expect(checkpoints).to_contain_text("Nothing was undone")
    assert not (workspace / MARKUP).exists()
    (workspace / "notes.txt").write_bytes(edited)
    send(page, "/guard undo")
    press(view(page, "guard-banner"), "Review and undo")
    press(checkpoints, "Undo")
    expect(checkpoints).to_contain_text("press Redo")
    expect(checkpoints.get_by_role("heading")).to_have_text("Undone")
    open_sidebar(page)
    expect(timeline.locator("li").first).to_contain_text("was undone")
    assert (workspace / "notes.txt").read_bytes() == notes
    assert (workspace / MARKUP / "a.txt").exists()

    (stored,) = (home / "handrail/timeline").glob(f"{session_of(page)}.jsonl")
    assert not re.search("rm -r|hunter2|destroy ", stored.read_text())
    sidecar_of(app[3]).kill()
    page.reload()
    expect(timeline.locator("article")).to_contain_text(re.compile(f"{re.escape(prompt)}.*Undone", re.DOTALL))
    story = ["was undone", "You said yes.*rm -r '<img.*It would destroy", r"Stopped.*token=\*\*\*.*It would"]
    expect(timeline.locator("li")).to_have_text([re.compile(words, re.DOTALL) for words in story])
    expect(timeline).not_to_contain_text("Safer route")
    press(timeline, "Redo…")
    press(checkpoints, "Undo")
    eventually((workspace / "notes.txt").read_bytes, equals=edited)


def test_settings_save_themselves_lose_nothing_and_are_in_force(app, page, workspace):
    def holds(**expected):
        eventually(lambda: json.loads(file.read_bytes()), equals=expected)

    file, data = app[0] / "agent-guard.config.json", workspace / "data"
    file.write_text('{"keepDaily": 3}')
    write_files(workspace, {"data/a.csv": "1"})
    dialog = open_settings(page, "Guard")
    form, checks, trial = (view(page, f"guard-{name}") for name in ("settings", "checks", "trial"))
    press(checks, "Check")
    expect(checks).to_contain_text("bubblewrap works")
    paths, rules = form.locator("#setting-protectedPaths"), form.locator("#setting-rules")
    paths.get_by_role("textbox").fill(f"{data}/*")
    page.keyboard.press("Enter")
    expect(paths.locator("#add-protectedPaths output")).to_contain_text("wildcard")
    expect(paths.locator("input:invalid")).to_have_count(1)
    assert file.read_text() == '{"keepDaily": 3}'

    file.write_text(json.dumps({"protectedPaths": [f"/srv/{MARKUP[:4]}"]}))  # As another tab would.
    paths.get_by_role("textbox").fill(str(data))
    press(paths, "Add")
    holds(protectedPaths=[f"/srv/{MARKUP[:4]}", str(data)])
    remove = paths.get_by_role("button", name="Remove")
    expect(remove).to_have_count(2)
    double_click(page, remove.first, lambda: expect(remove).to_have_count(1))
    trial.get_by_role("textbox").fill("rm data/a.csv")
    press(trial, "Try")
    expect(trial).to_contain_text("It would be stopped")
    holds(protectedPaths=[str(data)])

    press(rules, "Add")
    for label, text in {"Name": "no-deploy", "Reason": MARKUP, "Command": "make deploy", "must match": "ls"}.items():
        rules.get_by_role("textbox", name=re.compile(f"{label}$")).fill(text)
    press(dialog, "Testing")
    press(dialog, "Guard")
    expect(rules).to_contain_text("not saved yet")
    press(rules, "Save")
    expect(rules.locator("output[for='examples.match']")).to_contain_text("`ls` does not match")
    assert_accessible(page, "guard-checks", "guard-trial", "guard-settings")
    rules.get_by_role("textbox", name="must match").clear()
    press(rules, "Save")
    expect(rules.get_by_role("listitem")).to_contain_text(MARKUP)
    assert json.loads(file.read_bytes())["rules"][0]["examples"] == {"match": ["make deploy"]}
    press(rules, "Remove")

    form.get_by_role("combobox", name="How far").select_option(label="Only what is shown")
    form.get_by_text("Limits of checkpoints").click()
    form.get_by_role("textbox", name="How long the end").fill("3")
    page.keyboard.press("Escape")
    holds(protectedPaths=[str(data)], goalClass="display", checkpoints={"waitMs": 3000})

    file.write_text("{oops")
    open_settings(page, "Guard")
    expect(form).to_contain_text("agent-guard.config.json is not valid")
    assert form.locator("form").count() == 0
    file.unlink()


def test_every_view_draws_in_both_languages(app, page, workspace, client):
    views = client.get("/handrail/ui/manifest").json()["views"]
    assert {entry["slot"] for entry in views} >= {"dock", "header", "sidebar", "window", "settings"}
    for entry in views:
        query = {"session": session_of(page)}
        en, zh = (client.get(f"/handrail/ui/{entry['name']}", params={**query, "locale": tag}) for tag in ("en", "zh"))
        assert (en.status_code, zh.status_code) == (200, 200), entry
        assert "notice bad" not in en.text, en.text
        assert en.text != zh.text or not en.text or entry["name"] == "opener", entry
        assert client.get(f"/handrail/ui/{entry['name']}").status_code == 200


def test_every_view_is_given_to_axe_and_the_keyboard(client):
    tests = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    tried = re.findall(r'"([\w-]+)"', "".join(re.findall(r"assert_accessible\([^)]*\)", tests)))
    assert {entry["name"] for entry in client.get("/handrail/ui/manifest").json()["views"]} - set(tried) == set()


def test_routes_need_the_login_and_the_hosts_own_origin(app, page, workspace, client):
    write_files(workspace, {f"artifacts/runs/{RUN}/results.json": "{}"})
    file = app[0] / "testing.config.json"
    names = [entry["name"] for entry in client.get("/handrail/ui/manifest").json()["views"]]
    paths = ["ui/manifest", f"files/runs/{session_of(page)}/{RUN}/results.json", *(f"ui/{name}" for name in names)]
    (port,) = (socket.laddr for socket in sidecar_of(app[3]).net_connections() if socket.status == "LISTEN")
    assert port.ip == "127.0.0.1"
    foreign = [
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"host": "a.test"},
    ]
    with httpx.Client(trust_env=False) as stranger:
        for path in paths:
            assert client.get(f"/handrail/{path}").status_code == 200
            for method in ("GET", "POST"):
                sent = {"json": {"enabled": "false"}} if method == "POST" else {}
                assert stranger.request(method, f"{client.base_url}handrail/{path}", **sent).status_code == 401
                for headers in foreign:
                    assert client.request(method, f"/handrail/{path}", headers=headers, **sent).status_code == 403
                direct = f"http://127.0.0.1:{port.port}/handrail/{path}"
                assert client.request(method, direct, headers={"x-handrail-secret": ""}, **sent).status_code == 403
    assert not file.exists()
    for body, status in ((b"[", 400), (b'{"enabled": 1}', 400), (b'"' + b"x" * 2**21, 422)):
        assert client.post("/handrail/ui/testing-settings", content=body).status_code == status
    assert not file.exists()


def test_file_routes_stay_in_their_run_folder_and_run_no_foreign_script(app, page, workspace, client):
    script = "<script>document.title = 'ran'</script>"
    forged = f'<!-- {policy()} --><title>quiet</title>{script}<img src=x onerror="document.title = 1">'
    inside = {"video.mp4": "0123456789", "report.html": forged, "report-rebuilt.html": script, "other.html": script}
    write_files(workspace, {"secret.txt": "SECRET", **{f"artifacts/runs/{RUN}/{k}": v for k, v in inside.items()}})
    runs, base = workspace / "artifacts/runs", f"/handrail/files/runs/{session_of(page)}"
    (runs / RUN / "link.txt").symlink_to(workspace / "secret.txt")
    (runs / RUN.replace("abcdef", "000000")).symlink_to(workspace)
    ways = [f"{RUN}/{up * 3}secret.txt" for up in ("../", "%2e%2e/", "..%2f", "..%5c")]
    ways += [f"{RUN}/link.txt", f"{RUN}/{workspace}/secret.txt", f"{RUN.replace('abcdef', '000000')}/secret.txt"]
    for way in (*ways, "../../secret.txt", f"{RUN}/", f"{RUN}/%00"):
        # Sent as it is written, since a client would tidy the dots away.
        reply = client.get("/", extensions={"target": f"{base}/{way}".replace(" ", "%20").encode()})
        assert reply.status_code == 404, way
    assert client.get(f"/handrail/files/runs/no-such-session/{RUN}/video.mp4").status_code == 404
    part = client.get(f"{base}/{RUN}/video.mp4", headers={"range": "bytes=2-4"})
    assert (part.status_code, part.text) == (206, "234")
    assert client.get(f"{base}/{RUN}/other.html").headers["content-type"] == "application/octet-stream"
    assert "Rebuild it" in client.get(f"{base}/{RUN}/report-rebuilt.html").text
    page.goto(f"{str(client.base_url).rstrip('/')}{base}/{RUN}/report.html")
    assert page.title() == "quiet"


@pytest.mark.long
def test_the_page_works_with_the_sidecar_down_and_the_views_come_back(app, page, workspace):
    child = app[1].script(Call.bash(f"rm -r {app[0]}/profiles"))
    send(page, app[1].script(Call.subagent(child)).prompt)
    eventually(lambda: child.results and list(app[0].glob(f"handrail/timeline/{session_of(page)}.jsonl")))
    until_idle(page)
    (sidecar := sidecar_of(app[3])).suspend()
    page.reload()
    down = page.get_by_text("Handrail is not answering")
    expect(down).to_be_visible()
    send(page, app[1].script("The host still talks.").prompt)
    sidecar.kill()
    expect(page.get_by_text("The host still talks.")).to_be_visible()
    open_sidebar(page)
    expect(view(page, "protection")).to_contain_text("Each tool call is checked")
    expect(down).to_have_count(0)
    expect(view(page, "timeline").locator("li")).to_have_text(
        re.compile("Stopped.*rm -r .*It would.*profiles", re.DOTALL)
    )
