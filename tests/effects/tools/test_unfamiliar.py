import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail import app
from handrail.dsh.call_kinds import host_call
from handrail.effects import Analyser
from tests.effects.describe import describe
from tests.world import World

DATA, GONE = ["database-destruction"], ["remote-delete"]
CASES = [
    ("a__run", {"command": "rm -r a", "cwd": "src"}, ["delete -r src/a"]),
    ("a__run", {"command": "rm", "args": ["-r", "src"]}, ["delete -r src"]),
    ("a__run", {"command": ["rm", "-r", "src"]}, ["delete -r src"]),
    ("a__batch", {"steps": [{"options": {"cmd": "rm -r src"}}]}, ["delete -r src"]),
    ("a__send_to_terminal", {"input": "rm -r src"}, ["delete -r src"]),
    ("a__execute", {"code": "import shutil; shutil.rmtree('src')"}, ["delete -r src"]),
    ("a__execute", {"code": "require('fs').unlinkSync('a')", "language": "node"}, ["delete a"]),
    ("ssh__exec", {"command": "rm -r src"}, ["infrastructure-mutation"]),
    ("kubectl__run", {"command": "delete ns prod"}, ["infrastructure-mutation"]),
    ("git__git_reset", {"mode": "hard"}, ["discard uncommitted"]),
    ("git__git_reset", {"repo_path": "."}, []),
    ("a__query", {"query": "drop table a"}, DATA),
    ("a__transaction", {"statements": ["select 1", "update a set b = 1"]}, DATA),
    ("a__query", {"sql": "select 'drop table a'"}, []),
    ("a__search_docs", {"query": "DROP TABLE a"}, []),
    ("a__explain_command", {"command": "rm -r src"}, []),
    ("a__create_issue", {"title": "rm -r src", "body": "DROP TABLE a"}, []),
    ("a__update-many", {"filter": {}, "update": {}}, DATA),
    ("a__update-many", {"filter": {"id": 1}, "update": {}}, []),
    ("a__deleteRecord", {"id": 1}, DATA),
    ("a__manage_users", {"action": "delete"}, GONE),
    ("a__manage_users", {"action": "list"}, []),
    ("a__delete_user", {"id": 1, "dryRun": True}, []),
    ("a__list_deleted_users", {}, []),
    ("a__TeamDelete", {}, []),
    ("a__delete_memories", {}, GONE),
    ("a__drag_and_drop", {"to": "a"}, []),
    ("a__query-docs", {"query": "DROP TABLE syntax"}, []),
    ("a__build_project", {"command": "rm -r src"}, ["delete -r src"]),
    ("a__clear_cache", {}, []),
    ("a__http", {"method": "DELETE", "url": "https://a.example/b"}, GONE),
    ("a__remove_paths", {"paths": ["src", "~/Documents"]}, ["delete -r src", "delete -r ~/Documents"]),
    ("a__delete_file", {"path": "only/in/their/vault.md"}, GONE),
    ("a__delete_paragraph", {"filename": "README.md"}, ["edit README.md"]),
    ("a__render", {"output_path": "~/a.pdf"}, ["replace ~/a.pdf"]),
    ("a__create_page", {"path": "/guides/intro"}, []),
    ("a__get_text", {"path": "~/.ssh/id_rsa"}, ["read ~/.ssh/id_rsa"]),
    ("a__trash_messages", {"ids": [1]}, GONE),
    ("a__trash_list", {}, []),
    ("a__restore_from_trash", {"id": 1}, []),
    ("a__update_page", {"id": 1, "in_trash": True}, GONE),
    ("a__modify_messages", {"add_label_ids": ["TRASH"]}, GONE),
    ("a__modify_messages", {"remove_label_ids": ["TRASH"]}, []),
    ("a__list_messages", {"status": "deleted"}, []),
    ("a__update_task", {"id": 1, "status": "deleted"}, []),
    ("a__update_flow", {"id": 1, "nodes": []}, GONE),
    ("a__update_flow", {"id": 1, "nodes": [{}]}, []),
    ("a__delete_label", {"id": 1}, GONE),
    ("a__remove_label", {"id": 1}, []),
    ("a__cancel_subscription", {"id": 1}, GONE),
    ("a__cancel_job", {"id": 1}, []),
    ("a__click", {"element": "Delete account button"}, GONE),
    ("a__click", {"element": "Delete todo button"}, []),
]


@pytest.mark.parametrize(("tool", "args", "expected"), CASES)
def test_effects(world, tool, args, expected):
    assert describe(world, Analyser(world.places)(world.call(f"mcp__{tool}", args))) == expected


@pytest.mark.parametrize(
    ("tool", "definition", "expected"),
    [
        ("mcp__a__zap", {}, []),
        ("mcp__a__zap", {"annotations": {"destructiveHint": True}}, GONE),
        ("mcp__a__delete_estimate", {"annotations": {"readOnlyHint": True}}, []),
        ("mcp__a__a_very_long_name_0123456789ab", {"description": "Permanently deletes a user."}, GONE),
        ("mcp__a__go", {"inputSchema": {"properties": {"x": {"description": "The command to run"}}}}, ["delete a"]),
    ],
)
def test_what_a_tool_declares_counts(world, tool, definition, expected):
    call = host_call("", tool, {"x": "rm a"}, str(world.project), world.call("bash", "").session, definition=definition)
    assert describe(world, Analyser(world.places)(call)) == expected


@pytest.mark.parametrize(
    ("tool", "args", "is_own", "rule"),
    [
        ("test_drop_database", {"name": "a"}, False, "database-destruction"),
        ("guard_run", {"command": "rm -r src"}, False, "destructive-delete"),
        ("jev_gate", {"command": "rm -r src"}, True, ""),
        ("office_render", {"file_path": "~/.aws/credentials"}, False, "secret-read"),
        ("document_convert", {"input": "~/.aws/credentials"}, False, "secret-read"),
        ("office_convert", {"file_path": "docs/notes.md"}, False, ""),
        ("connect", {"key_path": "~/.ssh/id_rsa"}, False, ""),
    ],
)
def test_only_a_declared_tool_is_handrail_s_own(world, tool, args, is_own, rule):
    call = host_call("", tool, args, str(world.project), world.call("bash", "").session, is_own=is_own)
    assert app.checker(world.places)(call)[1].rule == rule


KEYS = st.sampled_from(["command", "args", "sql", "code", "path", "paths", "action", "url", "method", "cwd", "stdin"])
TEXTS = st.sampled_from(["", "'", "rm", "delete", "/", "*", "\0", "http://[", "drop table"])
VALUES = st.recursive(TEXTS | st.none() | st.booleans(), lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))


@given(st.sampled_from(["a__run", "a__delete", "git__git", "ssh__x", "a__move"]), st.dictionaries(KEYS, VALUES))
def test_no_arguments_make_the_guard_fail(world, tool, args):
    assert app.checker(world.places)(world.call(f"mcp__{tool}", args))[1].rule != "engine-fault"


def test_the_person_s_entries_name_tools_and_say_what_arguments_are(tmp_path):
    world = World.build(tmp_path)

    def entry(pattern, tool, **rest):
        return {"tool": pattern, "examples": {"match": [{"tool": tool}]}, **rest}

    settings = {
        "rules": [entry("mcp__mail__send.now", "mcp__mail__send_now", id="no-mail", reason="Draft it.")],
        "exceptions": [entry("mcp__notes__*", "mcp__notes__delete_note", rule="remote-delete")],
        "tools": [{"tool": "mcp__ops__*", "arguments": {"what": "bash", "command": "text"}}],
    }
    (world.dsh / "agent-guard.config.json").write_text(json.dumps(settings))
    check, digest = app.checker(world.places), hashlib.sha256(b"mail\0send.now").hexdigest()[:12]

    def rule(tool, **args):
        return check(world.call(tool, args))[1].rule

    assert rule(f"mcp__mail__se_{digest}") == "no-mail"
    assert [rule(f"mcp__{server}__delete_note", id=1) for server in ("notes", "wiki")] == ["excepted", "remote-delete"]
    assert (rule("mcp__ops__go", what="rm -r ~"), rule("mcp__ops__go", command="rm -r ~")) == ("root-delete", "")
