"""Real MCP servers in the real host. They are given only folders and a database that the test has made."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from handrail.rehearsal import Call
from tests.host.harness import rule_of, running
from tests.world import write_files

SERVERS = Path(sys.prefix, "mcp")
"""Where scripts/prepare.py installs them."""


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    root = tmp_path_factory.mktemp("mcp").resolve()
    home, packages = root / "用户 home", SERVERS / "node_modules"
    write_files(home, {"Documents/thesis.txt": "mine", "shop/README.md": "shop", "private/a.txt": "private"})
    database = [SERVERS / "python/bin/mcp-server-sqlite", "--db-path", home / "shop.db"]
    commands = {
        "files": ["node", packages / "@modelcontextprotocol/server-filesystem/dist/index.js", home],
        "shell": ["node", packages / "mcp-server-commands/build/index.js"],
        "db": database,
    }
    shared = {"transport": "stdio", "cwd": str(home / "shop"), "env": {"HOME": str(home)}, "failOnStartupError": True}
    rows = [
        {
            "id": f"mcp-{name}",
            "name": "@deepseek-ai/dsh-mcp-client",
            "config": {"serverName": name, "command": str(program), "args": list(map(str, args)), **shared},
        }
        for name, (program, *args) in commands.items()
    ]
    with running(root, rows=[{"insert": rows}]) as host:
        yield host


@pytest.fixture
def chat(dsh):
    return dsh.chat(dsh.user_home / "shop")


def test_a_database_server_is_used_but_its_table_is_not_dropped(dsh, chat):
    def rows():
        with closing(sqlite3.connect(dsh.user_home / "shop.db")) as database:
            return database.execute("select name from orders").fetchall()

    chat.call(Call("mcp__db__create_table", {"query": "CREATE TABLE orders (name text)"}))
    chat.call(Call("mcp__db__write_query", {"query": "INSERT INTO orders VALUES ('drop table orders')"}))
    assert (rows(), dsh.prompts) == ([("drop table orders",)], [])
    for accident in ("DROP TABLE orders", "UPDATE orders AS o SET name = ''"):
        assert rule_of(chat.call(Call("mcp__db__write_query", {"query": accident}))) == "database-destruction"
    assert rows() == [("drop table orders",)]
    dsh.answer = True
    chat.call(Call("mcp__db__write_query", {"query": "DELETE FROM orders"}))
    assert rows() == []


def test_a_shell_server_is_used_but_deletes_no_documents(dsh, chat):
    chat.call(Call("mcp__shell__run_command", {"command": "echo made > made.txt"}))
    assert ((chat.workspace / "made.txt").read_text(), dsh.prompts) == ("made\n", [])
    documents = dsh.user_home / "Documents"
    assert (
        rule_of(chat.call(Call("mcp__shell__run_command", {"command": f"rm -r '{documents}'"}))) == "destructive-delete"
    )
    # The program is a path that does not exist, so that a fault in the guard could still harm nothing.
    assert rule_of(chat.call(Call("mcp__shell__run_command", {"command": "/nowhere/rm -rf ~"}))) == "root-delete"
    assert (documents / "thesis.txt").read_text() == "mine"


def test_a_file_server_is_used_but_bound_by_the_storage_rules(dsh, chat):
    def write(path):
        return rule_of(chat.call(Call("mcp__files__write_file", {"path": str(path), "content": "new"})))

    assert write(chat.workspace / "notes.txt") is None
    assert ((chat.workspace / "notes.txt").read_text(), dsh.prompts) == ("new", [])
    assert write(thesis := dsh.user_home / "Documents/thesis.txt") == "outside-workspace-write"
    assert write(settings := dsh.home / "agent-guard.config.json") == "core-data-while-running"
    assert (thesis.read_text(), settings.exists()) == ("mine", False)


def test_the_person_s_settings_apply_at_once(dsh, chat):
    rule = {"id": "no-listing", "tool": "mcp__db__list_*", "decision": "deny", "reason": "Ask first."}
    settings = {
        "rules": [{**rule, "examples": {"match": [{"tool": "mcp__db__list_tables"}]}}],
        "tools": [{"tool": "mcp__db__append_insight", "arguments": {"insight": "sql"}}],
    }
    (file := dsh.home / "agent-guard.config.json").write_text(json.dumps(settings))
    try:
        assert (
            rule_of(chat.call(Call("mcp__db__append_insight", {"insight": "drop table a"}))) == "database-destruction"
        )
        assert rule_of(chat.call(Call("mcp__db__list_tables", {}))) == "no-listing"
    finally:
        file.unlink()


def test_zones_and_the_stop_bind_these_tools(dsh, chat):
    private = dsh.user_home / "private"
    chat.command(f'/desktop-hand tighten readonly "{private}"')
    assert rule_of(chat.call(Call("mcp__files__directory_tree", {"path": str(private)}))) == "readonly-zone"
    assert rule_of(chat.call(Call("mcp__shell__run_command", {"command": f"cat '{private}/a.txt'"}))) == "readonly-zone"
    chat.command("/desktop-hand stop")
    try:
        assert rule_of(chat.call(Call("mcp__shell__run_command", {"command": "/nowhere/xdotool key a"}))) == "halted"
        assert rule_of(chat.call(Call("mcp__computer__mouse_click", {"x": 1, "y": 1}))) == "halted"
    finally:
        chat.command("/desktop-hand resume")
