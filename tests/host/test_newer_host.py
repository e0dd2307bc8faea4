"""The real host, with its seams reshaped as DSH's upgrade guides describe. It is a stand-in, and no newer DSH."""

import os
import signal
from pathlib import Path

import httpx
import pytest

from handrail.dsh.compatibility import sightings
from handrail.rehearsal import Call
from tests.host.deciding import notices, save_settings
from tests.host.harness import rule_of, running
from tests.host.item_case import PLAN, ask_for, task_at
from tests.host.runs import start, tool_names
from tests.lark import Lark
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files

NEWER = {"insert": [{"id": "newer", "name": str(Path(__file__).with_name("newer.mjs"))}]}
DELETE = "rm -r ~/.dsh/profiles/none"


@pytest.fixture(scope="module")
def lark():
    with Lark() as server:
        yield server


@pytest.fixture(scope="module")
def dsh(tmp_path_factory, lark):
    with running(tmp_path_factory.mktemp("newer"), rows=[NEWER], env=lark.env) as host:
        yield host


@pytest.fixture(params=["executor", "registry"])
def shape(request, dsh):
    assert dsh.chat().command(f"/shape {request.param}") == request.param


def test_the_gate_holds(dsh, shape):
    chat = dsh.chat()
    assert rule_of(chat.call(DELETE)) == "delete-protected"
    assert not chat.call("touch made").is_error
    assert (chat.workspace / "made").exists()
    assert "[delete-protected]" in dsh.wait(dsh.driver.execute("bash", Call.bash(DELETE).args))
    assert eventually(lambda: [seen.missing for seen in sightings(dsh.home) if seen.has_checked]) == [[]]


@pytest.mark.parametrize(("preset", "own_tool"), [("standard", "bash"), ("ptc", "run_code")])
def test_runs_pass_and_the_conversation_gets_its_tools_back(dsh, shape, run_settings, site, preset, own_tool):
    chat = dsh.chat(preset=preset)
    for _ in range(2 if preset == "ptc" else 1):
        records = start(chat, f"/test {task_at(site)}", PLAN, ask_for())
        assert records.statuses == ["PASS"]
        assert own_tool not in tool_names(records.script.last_request)
        dsh.model.untagged = afterwards = dsh.model.script("Hello.")
        assert chat.say("Hello.").end == "completed"
        assert own_tool in tool_names(afterwards.last_request)


def test_a_named_file_is_read_early_unless_only_code_can_read(dsh, shape):
    save_settings(dsh.home, enabled=True, autoGate=False)
    found = []
    for chat in (dsh.chat(), dsh.chat(preset="ptc")):
        write_files(chat.workspace, {"README.md": "Licence: MIT\n"})
        found.append(["Licence: MIT" in notice for notice in notices(chat.turn(prompt="What does the README say?"))])
    (dsh.home / "jev.config.json").unlink()
    assert found == [[True], []]


@pytest.mark.parametrize(("principal", "status"), [("", 401), ("guest", 403), ("owner", 200)])
def test_the_views_need_the_owners_login(dsh, principal, status):
    (port,) = [link.laddr.port for link in dsh.sidecar.parent().net_connections() if link.status == "LISTEN"]
    address, headers = f"http://127.0.0.1:{port}/handrail/ui/manifest", {"x-stand-in-principal": principal}
    assert httpx.get(address, headers=headers, trust_env=False, timeout=TIMEOUT).status_code == status


def test_an_exit_says_goodbye(dsh, lark):
    """This ends the module's host."""
    lark.configure(dsh.home)
    dsh.chat().command("/lark-notify status")
    eventually((dsh.home / "lark-notify").exists)
    os.kill(dsh.driver.pid, signal.SIGTERM)
    lark.wait_for("👋 DSH exited normally")


def test_a_headless_host_whose_sandbox_waits_for_the_command_line_runs_a_task(tmp_path):
    rows = [NEWER, {"id": "sandbox-policy", "inject": ["headlessStartup"]}]
    with running(tmp_path, "headless", rows=rows) as dsh:
        chat = dsh.chat()
        assert not chat.call("touch made").is_error
        assert (chat.workspace / "made").exists()
    assert dsh.log == ""
