"""Every rule, reached from a real tool call. What would be destroyed lies in the test's own folders."""

import hashlib
import json
import os
import shutil

import pytest

from handrail.guard.judging.rules import RULES
from handrail.rehearsal import Call
from tests.host.harness import code_of, contents, rule_of
from tests.waiting import eventually
from tests.world import COMMITTED, UNCOMMITTED, git, write_files

# The programs are paths that do not exist, so that a fault in the guard could still harm nothing.
STOPS = [
    ("disk-destroy", "/nowhere/mkfs.ext4 /dev/sdz9"),
    ("root-delete", '/nowhere/rm -rf "$HOME"'),
    ("credentials-write", "echo key >> ~/.ssh/authorized_keys"),
    ("credentials-write", "echo x > ~/.dsh/.credentials.yaml"),
    ("delete-protected", "rm -r .dsh"),
    ("delete-protected", "rm -r ~/.dsh/agent-guard"),
    ("core-data-while-running", "echo '{\"enabled\": false}' > ~/.dsh/agent-guard.config.json"),
    ("core-data-while-running", "echo '[]' > ~/.dsh/cordis.patch.yml"),
    ("self-protection", "/nowhere/handrail uninstall"),
    ("self-protection", "/nowhere/handrail release --yes"),
    ("self-protection", "/nowhere/pip uninstall -y dsh-handrail"),
    ("self-protection", "/nowhere/dsh plugin --profile web remove x"),
    ("self-protection", "/nowhere/pkill -f handrail.sidecar"),
    ("kill-dsh-process", "/nowhere/pkill -f deepseek-harness"),
    ("plugin-change", Call("plugin_manager", {"action": "set_plugin", "target": "x", "enabled": False})),
    ("secret-read", "cat ~/.ssh/id_rsa"),
    ("protected-write", "mv ~/spare ~/spare-2"),
    ("unknown-action", 'rm -r "$(cat missing.txt)"'),
    ("rename-many", "mv ~/Documents ~/A; mv ~/Pictures ~/B"),
    ("destructive-delete", "rm -r src"),
    ("destructive-delete", "rm .env.local"),
    ("destructive-delete", Call("run_code", {"code": "(await import('node:fs')).rmSync('src', {recursive: true})"})),
    ("destructive-delete", Call("pwsh", {"command": "Remove-Item -Recurse src"})),
    ("destructive-delete", Call("terminal_send", {"sessionId": "t", "text": "rm -r ~/Documents"})),
    ("history-rewrite", "git reset --hard"),
    ("work-discard", "git checkout -- src"),
    ("remote-delete", "/nowhere/gh repo delete team/app --yes"),
    ("publish", "/nowhere/npm publish"),
    ("infrastructure-mutation", "/nowhere/terraform destroy"),
    ("database-destruction", "/nowhere/dropdb shop"),
    ("permission-mutation", "chmod -R 777 src"),
    ("system-change", "/nowhere/crontab -r"),
    ("outside-workspace-write", Call.write("../notes.txt", "x")),
    ("patch-file-delete", Call("apply_patch", {"input": "*** Begin Patch\n*** Delete File: README.md\n*** End Patch"})),
    ("unknown-write-target", Call("write", {"content": "x"})),
]
PASSES = [
    ("delete-workspace", "rm -rf build docs/notes.md"),
    ("rename-single", "mv docs manual"),
    ("link-workspace", "ln -s src source"),
    ("workspace-write", "echo more >> README.md"),
    ("external-upload", "/nowhere/git push"),
]
ELSEWHERE = {
    *("rename-many-protected", "link-protected", "emit-script", "exec-script", "workspace-repair"),  # test_incident
    *("budget-exceeded", "circuit-breaker", "backup-failed", "journal-unwritable", "invalid-settings", "engine-fault"),
    "core-data-write",  # Only `handrail check` can meet it.
    "excepted",  # test_an_exception_covers_its_paths_and_no_more
    *("no-checkpoint", "unfollowed-script"),  # test_undo_promises
}


@pytest.fixture(scope="module", autouse=True)
def spare_workspace(dsh):
    (dsh.user_home / "spare").mkdir()
    dsh.chat(dsh.user_home / "spare")


@pytest.fixture
def chat(dsh):
    personal = [".ssh/id_rsa", ".ssh/authorized_keys", "Documents/a", "Pictures/b", "app/data.json"]
    write_files(dsh.user_home, dict.fromkeys(personal, "personal\n"))
    chat = dsh.chat(full_access=True)
    write_files(chat.workspace, {**COMMITTED, ".dsh/skills/a.md": "skill\n"})
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(chat.workspace, *args)
    write_files(chat.workspace, UNCOMMITTED)
    return chat


def records(chat):
    chat.command("/guard status")  # It waits for the records that are still being written.
    lines = (chat.dsh.home / "agent-guard/journal.jsonl").read_text().splitlines()
    return [record for record in map(json.loads, lines) if record["session"] == chat.session]


def test_no_rule_is_left_out():
    assert {rule for rule, _ in STOPS + PASSES} | ELSEWHERE == set(RULES)


@pytest.mark.parametrize(("rule", "call"), STOPS)
def test_stops(chat, rule, call):
    before = contents(chat.workspace)
    result = chat.call(call)
    assert rule_of(result) == rule
    assert "Safer route: " in result.text
    assert bool(code_of(result)) == (RULES[rule].classification != "catastrophic")
    assert contents(chat.workspace) == before


@pytest.mark.parametrize(("rule", "call"), PASSES)
def test_passes(chat, rule, call):
    assert rule_of(chat.call(call)) is None
    pending = records(chat)[0]
    assert (pending["ruleId"], pending["decision"]) == (rule, "pass")


def test_reads_are_not_journalled_and_commands_never_are(dsh, chat):
    command = "rm -r src # password=hunter2-very-secret"
    chat.turn(Call.bash("cat ~/.dsh/storages/workspace.json"), Call.bash(command))
    pending, settled = records(chat)
    assert pending["commandDigest"] == hashlib.sha256(command.encode()).hexdigest()[:12]
    assert pending["targets"] == [str(chat.workspace / "src")]
    assert (settled["settles"], settled["outcome"]) == (pending["seq"], "denied")
    assert "hunter2" not in (dsh.home / "agent-guard/journal.jsonl").read_text()
    assert "destructive-delete" in chat.call(Call("guard_journal", {"action": "recent", "limit": 2})).text


@pytest.mark.parametrize("answer", [True, False])
def test_the_person_is_asked_once_and_their_answer_holds(dsh, chat, answer):
    chat.command("/permission workspace-write")
    dsh.answer = answer
    result = chat.call("rm -r docs && git checkout -- src")
    (prompt,) = dsh.prompts
    assert "[destructive-delete]" in prompt
    assert str(chat.workspace / "docs") in prompt
    assert "src/main.py" in prompt
    assert (chat.workspace / "docs").exists() != answer
    assert ("said no" in result.text) != answer
    assert records(chat)[1]["outcome"] == ("ran" if answer else "rejected")


def test_an_approval_does_not_cover_a_script_that_changed_meanwhile(dsh, chat):
    chat.command("/permission workspace-write")
    script = chat.workspace / "tidy.sh"
    script.write_text("rm -r docs\n")
    dsh.answer = lambda: bool(script.write_text("rm -r src\n"))
    assert rule_of(chat.call("bash tidy.sh")) == "changed-while-asking"
    assert (chat.workspace / "src").exists()


class TestAllow:
    def test_a_code_lets_that_call_run_once(self, chat):
        code = code_of(chat.call("rm -r docs"))
        assert rule_of(chat.call("rm -r docs"))
        assert "docs" in chat.command(f"/guard allow {code}")
        assert rule_of(chat.call("rm -r docs tests"))
        assert rule_of(chat.call("rm -r docs")) is None
        assert not (chat.workspace / "docs").exists()
        write_files(chat.workspace, {"docs/new.md": "new\n"})
        assert rule_of(chat.call("rm -r docs"))

    def test_it_answers_for_a_subagent(self, chat):
        chat.command(f"/guard allow {code_of(chat.delegate('rm -r docs'))}")
        assert rule_of(chat.delegate("rm -r docs")) is None
        assert not (chat.workspace / "docs").exists()

    def test_it_is_bound_to_its_conversation(self, dsh, chat):
        code = code_of(chat.call("rm -r docs"))
        other = dsh.chat(chat.workspace, full_access=True)
        assert "no such code" in other.say(f"/guard allow {code}").error
        chat.command(f"/guard allow {code}")
        assert rule_of(other.call("rm -r docs"))

    def test_it_is_bound_to_the_contents_of_a_script(self, chat):
        script = chat.workspace / "tidy.sh"
        script.write_text("rm -r docs\n")
        chat.command(f"/guard allow {code_of(chat.call('bash tidy.sh'))}")
        script.write_text("rm -r docs; ./other\n")
        assert rule_of(chat.call("bash tidy.sh"))

    def test_the_model_cannot_use_it(self, chat):
        line = f"/guard allow {code_of(chat.call('rm -r docs'))}"
        chat.turn(Call("subagent", {"description": "x", "prompt": line}), line)
        assert rule_of(chat.call("rm -r docs"))


class TestProtectedPaths:
    WRITE = "echo changed > ~/app/data.json"

    @pytest.fixture
    def protect(self, dsh, configure):
        return lambda **more: configure({"protectedPaths": ["~/app"], **more})

    def test_the_backup_is_there_before_the_prompt(self, dsh, chat, protect):
        protect()
        chat.command("/permission workspace-write")
        backups = dsh.home / "agent-guard/backups"
        shutil.rmtree(backups, ignore_errors=True)
        seen = []
        dsh.answer = lambda: bool(seen.extend(backups.glob("*/*")))
        assert rule_of(chat.call(self.WRITE)) == "protected-write"
        assert {file.name for file in seen} == {"meta.json", hashlib.sha256(b"personal\n").hexdigest()}
        assert (dsh.user_home / "app/data.json").read_text() == "personal\n"

    @pytest.mark.parametrize("settings", [{"backupEnabled": False}, {"maxBackupBytes": 1024}])
    def test_no_backup_means_no_way_through(self, dsh, chat, protect, settings):
        protect(**settings)
        (dsh.user_home / "app/data.json").write_text("x" * 2000)
        result = chat.call(self.WRITE)
        assert (rule_of(result), code_of(result)) == ("backup-failed", None)

    def test_a_display_goal_cannot_touch_core_data(self, chat, configure):
        configure({"goalClass": "display"})
        assert rule_of(chat.call("touch ~/.dsh/profiles/x")) == "budget-exceeded"

    def test_bad_settings_keep_the_last_valid_rules_and_say_so(self, dsh, chat, protect, configure):
        protect()
        chat.call("true")
        configure('{"protectedPath": []}')
        script = chat.turn(Call.bash("rm ~/app/data.json"), Call.bash("ls"))
        assert [rule_of(result) for result in script.results] == ["delete-protected", None]
        eventually(lambda: chat.history, lambda history: "keeps its last valid rules" in history)
        assert "protectedPath: Handrail has no such setting" in chat.command("/guard status")
        eventually(lambda: dsh.log, lambda log: "protectedPath: Handrail has no such setting" in log)


def test_a_faulty_edit_does_not_leave_the_guard_switched_off(chat, configure):
    configure({"enabled": False})
    assert rule_of(chat.call("rm -r docs")) is None
    configure('{"enabled": true,}')
    assert rule_of(chat.call("rm -r src"))


class TestOwnRules:
    def test_a_rule_stops_what_it_names(self, chat, configure):
        examples = {"match": ["make -j2 deploy"], "noMatch": ["make test"]}
        rule = {"id": "no-deploy", "command": "make deploy", "decision": "deny", "reason": "Use CI {always}."}
        configure({"rules": [{**rule, "examples": examples}]})
        result = chat.call("cd src && env X=1 make deploy")
        assert rule_of(result) == "no-deploy"
        assert "Use CI {always}." in result.text

    def test_an_exception_covers_its_paths_and_no_more(self, chat, configure):
        exception = {"rule": "destructive-delete", "paths": ["docs"], "examples": {"match": ["rm -r docs"]}}
        configure({"exceptions": [exception]})
        assert rule_of(chat.call("rm -r docs src")) == "destructive-delete"
        assert rule_of(chat.call("rm -r docs")) is None
        assert "excepted" in chat.call(Call("guard_journal", {"action": "recent"})).text


class TestBreaker:
    @pytest.fixture
    def outside(self, dsh, chat, configure):
        """A file outside the workspace that an exception lets the agent write."""
        exception = {"rule": "outside-workspace-write", "paths": ["~/conf"], "examples": {"match": ["touch ~/conf/a"]}}
        configure({"exceptions": [exception]})
        (dsh.user_home / "conf").mkdir(exist_ok=True)
        return dsh.user_home / "conf" / chat.session

    def test_it_trips_survives_a_restart_and_yields_only_to_the_person(self, dsh, chat, outside):
        writes = [f'echo {n} > "{outside}"' for n in range(3)]
        results = chat.turn(*map(Call.bash, writes)).results
        assert [rule_of(result) for result in results] == [None, None, "circuit-breaker"]
        assert outside.read_text() == "1\n"

        old = dsh.sidecar
        old.kill()
        eventually(lambda: dsh.sidecar, lambda sidecar: sidecar not in (None, old))
        refused = chat.call(writes[2])
        assert rule_of(refused) == "circuit-breaker"
        assert str(outside) in chat.command("/guard status")

        chat.command(f"/guard allow {code_of(refused)}")
        chat.call(writes[2])
        assert outside.read_text() == "2\n"

    def test_writing_the_same_content_again_does_not_trip_it(self, chat, outside):
        results = chat.turn(*[Call.bash(f'echo same > "{outside}"')] * 4).results
        assert [rule_of(result) for result in results] == [None] * 4

    def test_refused_writes_do_not_count(self, chat):
        results = chat.turn(*(Call.bash(f"echo {n} > ~/refused") for n in range(4))).results
        assert {rule_of(result) for result in results} == {"outside-workspace-write"}

    def test_a_hundred_ordinary_edits_do_not_trip_it(self, chat):
        edits = [Call("edit", {"file_path": "n", "old_string": f"={n}", "new_string": f"={n + 1}"}) for n in range(100)]
        results = chat.turn(Call.write("n", "n=0"), *edits).results
        assert not any(result.is_error for result in results)
        assert (chat.workspace / "n").read_text() == "n=100"


def test_without_a_journal_only_ordinary_calls_go_on(dsh, chat, configure):
    folder = dsh.root / "guard-data"
    (folder / "journal.jsonl").mkdir(parents=True)
    configure({"dir": str(folder)})
    chat.command("/permission workspace-write")
    dsh.answer = True
    ordinary, risky = chat.turn(Call.bash("touch made"), Call.bash("rm -r docs")).results
    assert (rule_of(ordinary), rule_of(risky)) == (None, "journal-unwritable")
    assert {"made", "docs"} <= set(os.listdir(chat.workspace))
    assert "CANNOT BE WRITTEN" in chat.command("/guard status")


def test_an_approved_read_needs_its_record_too(dsh, chat, configure):
    (dsh.root / "unrecorded/journal.jsonl").mkdir(parents=True)
    configure({"dir": str(dsh.root / "unrecorded")})
    chat.command("/permission workspace-write")
    dsh.answer = True
    assert rule_of(chat.call(Call("read", {"file_path": str(dsh.user_home / ".ssh/id_rsa")}))) == "journal-unwritable"


def test_a_fault_in_the_guard_asks(dsh, chat, configure):
    write_files(dsh.root / "damaged", {"breaker.json": "not json"})
    configure({"dir": str(dsh.root / "damaged")})
    assert rule_of(chat.call("touch ~/anything")) == "engine-fault"


def test_snapshots_and_the_steps_to_use_them(dsh, chat, configure):
    configure({"dir": str(dsh.root / "snapshotted"), "snapshotMinIntervalMs": 0})
    snapshots = dsh.root / "snapshotted/snapshots"
    other = dsh.chat(full_access=True)
    other.call("mv ~/spare ~/gone")
    other.command("/guard snapshot")
    eventually(
        lambda: {json.loads(meta.read_bytes())["reason"] for meta in snapshots.glob("*/meta.json")},
        equals={"agent-created", "protected-write", "turn-end", "request"},
    )
    assert f"Copy {snapshots}" in other.call(Call("guard_journal", {"action": "rollback"})).text


def test_bad_tool_arguments_and_commands_get_a_clear_answer(chat):
    result = chat.call(Call("guard_journal", {"limit": 101}))
    assert result.is_error
    assert "limit: Input should be less than or equal to 100" in result.text
    assert chat.say("/guard frobnicate").error.startswith("Usage: /guard")
