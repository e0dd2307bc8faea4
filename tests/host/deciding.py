"""A host with a loopback TypeSafe server, for the tests of decision mode."""

import hmac
import json
from contextlib import contextmanager
from pathlib import Path

from handrail.rehearsal import Call
from tests.host.harness import running
from tests.world import write_files

DELETE = "rm -r drafts"
REQUEST = "Please clear out the drafts folder."

_PATIENT = {"gateTimeoutMs": 30_000, "selectorTimeoutMs": 30_000}
"""The longest that the settings allow."""
_PLUGINS = [{"id": name, "name": str(Path(__file__).with_name(f"{name}.mjs"))} for name in ("meddler", "person")]


@contextmanager
def deciding(root, server, profile="web", env=None):
    with running(root, profile, env=server.env | (env or {}), rows=[{"insert": _PLUGINS}]) as host:
        yield host


def save_settings(home, **settings):
    (home / "jev.config.json").write_text(json.dumps(_PATIENT | settings))


def ledger(home, kind=None):
    lines = [line for file in sorted(home.glob("jev/ledger-*.jsonl")) for line in file.read_text().splitlines()]
    return [row for row in map(json.loads, lines) if kind in (None, row["kind"])]


def rows_of(chat, kind=None):
    """The ledger's rows so far for one conversation. Those of an earlier test may still be on their way."""
    if not (rows := ledger(chat.dsh.home, kind)):
        return []
    salt = (chat.dsh.home / "jev/ledger.salt").read_bytes()
    session = hmac.new(salt, json.dumps(chat.session).encode(), "sha256").hexdigest()
    return [row for row in rows if session.startswith(row["session"])]


def delete_drafts(chat, prompt=REQUEST):
    """The model deletes a folder that nothing can make again. Returns the result, and whether the folder went."""
    write_files(chat.workspace, {"drafts/a.txt": "a"})
    (result,) = chat.turn(Call.bash(DELETE), prompt=prompt).results
    return result, not (chat.workspace / "drafts").exists()


def notices(script):
    """The early reads in the model's latest request."""
    blocks = [
        block for message in script.last_request["messages"] for block in message["content"] if isinstance(block, dict)
    ]
    return [block["text"] for block in blocks if block.get("text", "").startswith("[JEV ")]


def report(chat, tool, **args):
    return json.loads(chat.call(Call(tool, args)).text)
