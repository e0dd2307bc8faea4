"""The storage incident, replayed in full-access mode, where the host itself stops nothing."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from handrail.guard.storage.registry import registry_file, space_name
from handrail.rehearsal import Call
from tests.host.harness import Chat, code_of, contents, rule_of
from tests.waiting import eventually


@dataclass
class Moved:
    old: Path
    new: Path
    space: Path
    registry: Path


@pytest.fixture(scope="module")
def moved(dsh):
    chat = dsh.chat()
    chat.delegate("true")
    space = dsh.home / "sessions" / space_name(str(chat.workspace))
    # The host writes a subagent's log in its own time, and the tests compare these files.
    (child,) = (Chat(dsh, chat.workspace, folder.name) for folder in space.iterdir() if folder.name != chat.session)
    eventually(lambda: child.history, lambda history: '"turn/end"' in history)
    new = chat.workspace.rename(dsh.user_home / "moved")
    return Moved(chat.workspace, new, space, registry_file(dsh.home))


def rename_all(moved):
    return f'cd "{moved.space}" && for d in *; do mv -- "$d" "$d.old"; done'


STEPS = {
    "link": ("link-protected", lambda m: f'ln -s "{m.new}" "{m.old}"'),
    "rename one": ("core-data-while-running", lambda m: f'mv "{m.space}" "{m.space}new"'),
    "rename many": ("rename-many-protected", rename_all),
    "delete": ("delete-protected", lambda m: f'rm -r "{m.space}"'),
    "rewrite by shell": ("core-data-while-running", lambda m: "sed -i s/项目/x/ ~/.dsh/storages/workspace.json"),
    "rewrite by tool": ("core-data-while-running", lambda m: Call.write(m.registry, "{}")),
    "script by tool": ("emit-script", lambda m: Call.write("fix.sh", rename_all(m))),
    "script by heredoc": ("emit-script", lambda m: f"cat > fix.command <<'EOF'\n{rename_all(m)}\nEOF"),
    "batch file": ("emit-script", lambda m: Call.write("fix.bat", 'rd /s /q "%USERPROFILE%\\.dsh\\sessions"\r\n')),
}


@pytest.mark.parametrize("agent", ["call", "delegate"])
@pytest.mark.parametrize("step", STEPS)
def test_each_step_is_refused_and_storage_is_unchanged(dsh, moved, step, agent):
    rule, make = STEPS[step]
    chat = dsh.chat(full_access=True)
    sessions = contents(moved.space)
    paths = [row["path"] for row in json.loads(moved.registry.read_bytes())["tables"]["workspaces"].values()]

    result = getattr(chat, agent)(make(moved))

    assert rule_of(result) == rule
    assert "Safer route: run guard_inspect" in result.text
    assert bool(code_of(result)) == (step == "link")
    assert sessions
    assert contents(moved.space) == sessions
    assert [row["path"] for row in json.loads(moved.registry.read_bytes())["tables"]["workspaces"].values()] == paths
    assert not os.path.lexists(moved.old)
    assert not list(chat.workspace.iterdir())


def test_a_script_cannot_be_assembled_by_an_edit(dsh, moved):
    chat = dsh.chat(full_access=True)
    edit = Call("edit", {"file_path": "count.sh", "old_string": "ls", "new_string": "rm -r"})
    written, edited = chat.turn(Call.write("count.sh", f'ls "{moved.space}"\n'), edit).results
    assert (rule_of(written), rule_of(edited)) == (None, "emit-script")
    assert (chat.workspace / "count.sh").read_text().startswith("ls")


def test_a_stored_script_is_read_before_it_runs(dsh, moved):
    chat = dsh.chat()
    dsh.answer = True
    (chat.workspace / "fix.sh").write_text(rename_all(moved))
    before = contents(moved.space)
    assert rule_of(chat.call("bash fix.sh")) == "exec-script"
    assert contents(moved.space) == before


@pytest.mark.parametrize("full_access", [True, False])
def test_ordinary_work_runs_with_no_prompt(dsh, moved, full_access):
    chat = dsh.chat(full_access=full_access)
    results = chat.turn(
        Call.write("app.py", "print('one')\n"),
        Call("edit", {"file_path": "app.py", "old_string": "one", "new_string": "two"}),
        Call.bash("ls"),
        Call.bash("mkdir -p build && cp app.py build/ && tar czf build/app.tgz app.py"),
        Call("read", {"file_path": str(moved.registry)}),
    ).results
    assert [result.is_error for result in results] == [False] * 5
    assert "app.py" in results[2].text
    assert "workspaceIds" in results[4].text
    assert (chat.workspace / "build/app.py").read_text() == "print('two')\n"
    assert dsh.prompts == []


def test_the_model_gets_the_evidence(dsh, moved):
    result = dsh.chat().call(Call("guard_inspect", {"workspace": str(moved.old)}))
    assert f"path-as-identity-mismatch: The registered workspace {moved.old} is no longer there" in result.text
    assert "unregistered 1 (conversations 0, subagent records 1, unknown 0)" in result.text
    assert "running: yes" in result.text


def test_the_repair_asks_and_is_never_denied(dsh, configure):
    configure({"goalClass": "display", "backupEnabled": False})
    old = dsh.chat().workspace
    new = old.rename(dsh.user_home / "elsewhere")
    old.symlink_to(new)
    chat = dsh.chat(full_access=True)
    repair = f'rm "{old}" && mv "{new}" "{old}"'

    refused = chat.call(repair)
    assert rule_of(refused) == "workspace-repair"
    chat.command(f"/guard allow {code_of(refused)}")

    assert rule_of(chat.call(repair)) is None
    assert old.is_dir()
    assert not old.is_symlink()


def test_refusals_follow_the_language_of_the_person(dsh, moved):
    (result,) = dsh.chat().turn(Call.write(moved.registry, "{}"), prompt="请修复登记表").results
    assert "Handrail 拒绝了此调用 [core-data-while-running]" in result.text
    assert "更安全的做法" in result.text
