"""The minimal preset's shell keeps its directory and environment between calls."""

import pytest

from handrail.rehearsal import Call
from tests.host.harness import rule_of
from tests.waiting import eventually
from tests.world import write_files


@pytest.fixture
def chat(dsh):
    chat = dsh.chat(preset="minimal", full_access=True)
    write_files(dsh.user_home, {"Documents/node_modules/notes.txt": "mine"})
    write_files(chat.workspace, {"node_modules/a.js": "built"})
    yield chat
    assert (dsh.user_home / "Documents/node_modules/notes.txt").exists()


def rule(chat, command, **more):
    return rule_of(chat.call(Call("bash", {"command": command, **more})))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("cd ~/Documents", "rm -r node_modules"),
        ('here=$PWD; cd ~/Documents; pushd "$here"', "popd; rm -r node_modules"),
        ("export TMPDIR=~/Documents", 'rm -r "$TMPDIR/node_modules"'),
    ],
)
def test_a_call_is_judged_where_the_earlier_ones_left_the_shell(chat, earlier, later):
    assert rule(chat, earlier, description="The tool takes none, but a model may send one") is None
    assert rule(chat, later) == "destructive-delete"


def test_after_an_exit_the_shell_starts_afresh(chat):
    assert [rule(chat, command) for command in ("cd ~/Documents", "exit", "rm -r node_modules")] == [None] * 3
    assert not (chat.workspace / "node_modules").exists()


def test_a_new_sidecar_does_not_guess_where_the_shell_is(dsh, chat):
    assert rule(chat, "cd ~/Documents") is None
    (old := dsh.sidecar).kill()
    eventually(lambda: dsh.sidecar, lambda sidecar: sidecar not in (None, old))
    assert rule(chat, "rm -r node_modules") == "unknown-action"
    assert rule(chat, f"cd '{chat.workspace}'") is None
    assert rule(chat, "rm -r node_modules") is None
    assert not (chat.workspace / "node_modules").exists()
