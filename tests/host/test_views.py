"""Handrail's sidebar, settings and routes in the host's page."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call
from handrail.testing.report.page import policy
from tests.host.harness import sidecar_of
from tests.host.page import (
    open_settings,
    open_sidebar,
    open_workspace,
    press,
    send,
    session_of,
    until_idle,
    view,
)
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


def test_a_commands_result_shows_in_a_blank_conversation(app, page, workspace):
    replies = view(page, "replies")
    send(page, "/guard status")
    expect(replies).to_contain_text("Guard: on")
    send(page, f"/test-run '{MARKUP}.md'")
    expect(replies).to_contain_text(re.compile(f"Error.*There is no file .*{re.escape(MARKUP)}", re.DOTALL))
    assert replies.locator("img").count() == 0
    send(page, app[1].script("Hello.").prompt)
    expect(replies.locator("section")).to_have_count(0)
    expect(page.locator("[data-chat-flow-kind=command]")).to_have_count(2)


def test_the_sidebar_tells_the_story_and_undoes_a_turn(app, page, workspace, tmp_path):
    home, model, *_ = app
    write_files(workspace, {f"{MARKUP}/a.txt": f"{MARKUP}\n"})
    (workspace / "notes.txt").write_bytes(notes := "第一行\n第二行，保持不变的内容。\n".encode("gbk"))
    calls = [f"rm -r {home}/sessions # token=hunter2hunter2", f"rm -r '{MARKUP}'", "echo more >> notes.txt"]
    send(page, model.script(*map(Call.bash, calls), "All done.").prompt)
    open_sidebar(page)
    press(page.locator("[data-approval-key]"), "Allow once")
    expect(page.get_by_text("All done.")).to_be_visible()
    until_idle(page)
    timeline, checkpoints, storage = (view(page, name) for name in ("timeline", "checkpoints", "storage"))
    expect(timeline.locator("li")).to_have_text(
        [
            re.compile(f"Asked: yes.*It would destroy .*{re.escape(MARKUP)}", re.DOTALL),
            re.compile(r"Stopped.*token=\*\*\*", re.DOTALL),
        ]
    )

    turn = checkpoints.get_by_role("button", name=re.compile("start of a turn 3 changed"))
    turn.press("Enter")
    expect(checkpoints.locator(".removed")).to_have_text("-more")
    expect(checkpoints.locator(".added")).to_have_text(f"+{MARKUP}")
    expect(checkpoints).to_contain_text("第二行")
    press(storage, "Inspect")
    expect(storage).to_contain_text(re.compile(r"Session folders: \d+ \(conversations [1-9]"))
    assert page.locator("[data-handrail-place=sidebar] img").count() == 0
    page.screenshot(path=tmp_path / "light.png")
    page.emulate_media(color_scheme="dark")
    page.screenshot(path=tmp_path / "dark.png")

    edited = (workspace / "notes.txt").read_bytes()
    (workspace / "notes.txt").write_text("the person's own")
    press(checkpoints, "Undo")
    expect(checkpoints).to_contain_text("Nothing was undone")
    assert not (workspace / MARKUP).exists()
    (workspace / "notes.txt").write_bytes(edited)
    press(checkpoints, "Undo")
    expect(timeline.locator("li").first).to_contain_text("was undone")
    assert (workspace / "notes.txt").read_bytes() == notes
    assert (workspace / MARKUP / "a.txt").exists()

    (stored,) = (home / "handrail/timeline").glob(f"{session_of(page)}.jsonl")
    assert not re.search("rm -r|hunter2|destroy ", stored.read_text())
    sidecar_of(app[3]).kill()
    expect(timeline).not_to_contain_text("It would destroy")
    expect(timeline.locator("li")).to_contain_text(["was undone", "[destructive-delete]", "[delete-protected]"])


def test_settings_write_only_what_changed_and_never_a_bad_file(app, page, workspace, tmp_path):
    file = app[0] / "agent-guard.config.json"
    file.write_text('{"keepDaily": 3}')
    dialog = open_settings(page, "Guard")
    form, checks = view(page, "guard-settings"), view(page, "guard-checks")
    press(checks, "Check")
    expect(checks).to_contain_text("bubblewrap works")
    form.get_by_role("combobox").select_option("display")
    form.get_by_role("textbox", name="private storage").fill("relative")
    press(form, "Save")
    expect(form).to_contain_text(re.compile("Nothing was saved.*protectedPaths.0.*absolute"))
    assert file.read_text() == '{"keepDaily": 3}'

    file.write_text('{"keepDaily": 4}')
    form.get_by_role("textbox", name="private storage").fill(f"/srv/{MARKUP}\n\n")
    form.get_by_role("switch", name="Take checkpoints").uncheck()
    press(form, "Save")
    expect(form).to_contain_text("Saved.")
    changed = {"goalClass": "display", "protectedPaths": [f"/srv/{MARKUP}"], "checkpoints": {"enabled": False}}
    assert json.loads(file.read_bytes()) == {"keepDaily": 4, **changed}

    file.write_text("{oops")
    press(dialog, "Testing")
    press(dialog, "Guard")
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


def test_the_page_works_with_the_sidecar_down_and_the_views_come_back(app, page, workspace):
    (sidecar := sidecar_of(app[3])).suspend()
    page.reload()
    down = page.get_by_text("Handrail is not answering")
    expect(down).to_be_visible()
    send(page, app[1].script("The host still talks.").prompt)
    sidecar.kill()
    expect(page.get_by_text("The host still talks.")).to_be_visible()
    open_sidebar(page)
    expect(view(page, "timeline")).to_contain_text("Nothing has been stopped")
    expect(down).to_have_count(0)
