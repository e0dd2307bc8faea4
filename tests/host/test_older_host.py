"""The real DSH 0.1.5rc1, which Handrail does not support, started as a person starts their own."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from handrail.rehearsal import Call, ScriptedModel
from tests.host.accessibility import assert_accessible
from tests.host.harness import handrail
from tests.host.page import open_workspace, send
from tests.waiting import TIMEOUT
from tests.world import write_files

REPAIRS = [
    {"id": "session-title-llm", "disabled": True},
    {"id": "modules", "disabled": True},
    {"insert": [{"id": "older", "name": str(Path(__file__).with_name("older.mjs"))}]},
]
"""Of that wheel's own packaging. It lacks a package that the first row needs, and `older.mjs` replaces the second."""


def old_dsh():
    found = sorted(Path(sys.prefix).glob("dsh-0.1.5rc1/deepseek_harness_runtime/runtime/deepseek-harness-sdk-*"))
    assert found, "DSH 0.1.5rc1 is missing: run scripts/prepare.py --dev"
    return found[0]


@contextmanager
def chat_completions(model):
    """That host speaks OpenAI's protocol. Yields the environment that points it at the scripted model."""

    def translated(message):
        if message["role"] != "tool":
            return message
        result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": message["content"]}
        return {"role": "user", "content": [result]}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            (block,) = model.answer({**request, "messages": list(map(translated, request["messages"]))})
            choice = {"delta": {"content": block.get("text")}, "finish_reason": "stop"}
            if block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                call = {"index": 0, "id": block["id"], "function": function}
                choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield model.env | {"DEEPSEEK_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()


@contextmanager
def started(home, env):
    (patch := home / "repairs.json").write_text(json.dumps(REPAIRS))
    command = [old_dsh(), "--profile", "web", "--patch", patch, "--no-open", "--port", "0"]
    env = os.environ | env | {"DSH_HOME": str(home)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as host:
        try:
            yield re.search(r"http://\S+", host.stdout.readline())[0]
        finally:
            host.terminate()


@pytest.mark.long
def test_the_page_loads_the_gate_holds_and_the_page_and_doctor_say_what_is_missing(tmp_path, page):
    home, workspace = tmp_path / ".dsh", tmp_path / "project"
    write_files(tmp_path, {"project/drafts/a.txt": "a", ".dsh/profiles/kept/a.txt": "a"})
    assert handrail("install", "--dsh-home", home).returncode == 0
    with ScriptedModel() as model, chat_completions(model) as env, started(home, env | {"HOME": str(tmp_path)}) as url:
        views = url.partition("?")[0] + "handrail/ui/manifest"
        assert httpx.get(views, trust_env=False, timeout=TIMEOUT).status_code == 401
        open_workspace(page, url, workspace)
        notice = page.locator("#handrail-notice")
        expect(notice).to_contain_text("DSH 0.1.5-rc.1 is older than Handrail supports")
        expect(notice).to_contain_text("sidebar and live view are missing")
        assert_accessible(page, "#handrail-notice")

        script = model.script(Call.bash("rm -r ~/.dsh/profiles/kept"), Call.bash("rm -r drafts"), "All done.")
        send(page, script.prompt)
        card = page.locator("[data-approval-key]")
        expect(card).to_contain_text("Handrail [destructive-delete]")
        page.screenshot(path=tmp_path / "older.png")
        card.get_by_role("button", name="Reject").click()
        expect(page.get_by_text("All done.")).to_be_visible()
        assert "[delete-protected]" in script.results[0].text
        assert [(home / "profiles/kept").exists(), (workspace / "drafts").exists()] == [True, True]
        notice.get_by_role("button", name="Dismiss").click()
        expect(notice).to_have_count(0)

        page.route("**/handrail/ui/manifest", lambda route: route.fulfill(json={"views": None}))
        page.reload()
        expect(notice).to_contain_text("Handrail cannot show its views")
        expect(page.locator("[data-composer-input]")).to_be_editable()

        doctor = handrail("doctor", "guard", "--json", "--dsh-home", home, env=model.env)
    steps = json.loads(doctor.stdout)["steps"]
    (host,), (gate,) = ([step for step in steps if step["name"] == name] for name in ("host", "gate"))
    assert (doctor.returncode, host["ok"]) == (1, False)
    for words in (str(old_dsh()), "profile web", "0.1.5-rc.1", "JEV preset is missing", "sidebar", "checked a call"):
        assert words in host["detail"]
    assert gate["detail"].startswith("live in the bundled DSH (0.2.1-rc.2)")
