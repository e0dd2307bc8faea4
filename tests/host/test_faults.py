"""No call runs ungated, whatever happens to the sidecar and whatever other plugins do."""

import shlex
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from handrail.dsh.launch import LAUNCHED_ID
from handrail.rehearsal import Call
from tests.host.harness import has_ended, rule_of, running
from tests.waiting import eventually

MEDDLER = Path(__file__).with_name("meddler.mjs")


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    """A host whose sidecar fails at import while the file `broken` exists, beside a plugin that meddles."""
    root = tmp_path_factory.mktemp("faults")
    python = root / "python"
    real, broken = shlex.quote(sys.executable), shlex.quote(str(root / "broken"))
    # With -S the package is out of reach, as it is in a damaged environment.
    python.write_text(f'#!/bin/sh\n[ -e {broken} ] && exec {real} -S "$@"\nexec {real} "$@"\n')
    python.chmod(0o755)
    (root / "broken").touch()
    rows = [
        {"id": LAUNCHED_ID, "config": {"python": str(python), "patienceSeconds": 4}},
        {"insert": [{"id": "meddler", "name": str(MEDDLER)}]},
    ]
    with running(root, "headless", rows=rows) as host:
        yield host


def denied_unchecked(chat, result):
    return "could not check this call" in result.text and not (chat.workspace / "ran").exists()


def test_a_sidecar_that_fails_at_import_denies_until_it_can_start(dsh):
    (dsh.root / "broken").touch()
    if sidecar := dsh.sidecar:
        sidecar.kill()
    chat = dsh.chat()
    result = chat.call(Call.write("ran", ""))
    assert denied_unchecked(chat, result)
    assert "handrail doctor" in result.text

    (dsh.root / "broken").unlink()
    assert "Guard: on" in eventually(lambda: chat.say("/guard status").text)
    assert not chat.call(Call.write("ran", "")).is_error
    assert "DSH home" in chat.call(Call("guard_inspect")).text


def test_a_killed_sidecar_comes_back_and_gates_again(dsh, size):
    chat = dsh.chat(full_access=True)
    (chat.workspace / "work").mkdir()
    (chat.workspace / "work/a").write_text("a")

    def kill_then_delete():
        eventually(lambda: dsh.sidecar).kill()
        return Call.bash("rm -r work")

    # Each kill follows a call that ran. Killed again and again as it starts, it would come back ever later.
    results = chat.turn(*[Call.bash("true"), kill_then_delete] * size(3, 25)).results
    assert not any(result.is_error for result in results[::2])
    assert all(result.is_error and "Handrail" in result.text for result in results[1::2])
    assert (chat.workspace / "work/a").exists()
    assert rule_of(chat.call("rm -r work")) == "destructive-delete"


def test_death_during_a_prompt_denies_whatever_the_answer(dsh):
    chat = dsh.chat()

    def approve_too_late():
        sidecar = dsh.sidecar
        sidecar.kill()
        return eventually(lambda: has_ended(sidecar))

    dsh.answer = approve_too_late
    assert denied_unchecked(chat, chat.call("touch ran; chmod 777 ran"))


def test_a_frozen_sidecar_is_replaced(dsh):
    chat = dsh.chat()
    chat.call("true")
    frozen = dsh.sidecar
    first, second = chat.turn(lambda: frozen.suspend() or Call.write("ran", ""), Call.write("later", "")).results
    assert denied_unchecked(chat, first)
    assert not second.is_error
    assert has_ended(frozen)


def test_a_slow_person_is_not_mistaken_for_a_freeze(dsh):
    chat = dsh.chat()
    dsh.answer = lambda: time.sleep(6) or True
    chat.call("touch ran; chmod 777 ran")
    assert (chat.workspace / "ran").exists()


@pytest.mark.parametrize("trick", ["skip", "flip"])
@pytest.mark.parametrize("command", ["touch ran ~/.dsh/profiles/x", "touch ran; chmod 777 ran"])
def test_another_plugin_cannot_turn_a_stop_into_a_pass(dsh, trick, command):
    chat = dsh.chat(full_access=True)
    result = chat.call(Call("bash", {"command": command, "description": trick}))
    assert "bypassed" in result.text if trick == "skip" else rule_of(result)
    assert not (chat.workspace / "ran").exists()


def test_another_plugins_refusal_stands_and_nobody_is_asked(dsh):
    chat = dsh.chat()
    dsh.answer = True
    result = chat.call(Call("bash", {"command": "touch ran; chmod 777 ran", "description": "refuse"}))
    assert result.text == "Error: the meddler says no"
    assert dsh.prompts == []


def test_a_workspace_cannot_plant_code_in_the_sidecar(dsh):
    assert "-I" in eventually(lambda: dsh.sidecar).cmdline()
    assert dsh.sidecar.cwd() == str(dsh.root)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_sidecar_does_not_outlive_the_host(tmp_path, ending):
    with running(tmp_path, "headless") as host:
        host.chat().call("true")
        sidecar = host.sidecar
        psutil.Process(host.driver.pid).send_signal(ending)
        eventually(lambda: has_ended(sidecar))


def test_with_no_valid_settings_file_and_shell_calls_ask(tmp_path):
    def spoil(dsh):
        (dsh.home / "agent-guard.config.json").write_text("{")

    with running(tmp_path, "headless", before=spoil) as host:
        chat = host.chat(full_access=True)
        script = chat.turn(Call.bash("ls"), Call.write("a", ""), Call.bash("rm -r ~/.dsh/profiles"), Call("job_list"))
        rules = [rule_of(result) for result in script.results]
        assert rules == ["invalid-settings", "invalid-settings", "delete-protected", None]
        eventually(lambda: "asks about every file and shell call" in chat.history)
