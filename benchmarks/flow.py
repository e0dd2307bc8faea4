"""`testing.turns` and `testing.page_bytes`: signing in to Gitea, creating an issue and checking its heading.

The driver's replies are those that an unscripted model gave to this task, rewritten for today's tools. The second
reader's are scripted, and its requests are counted too.
"""

import itertools
import json
import re
import subprocess
import tempfile
from pathlib import Path

from benchmarks.peer import npm_program
from handrail.rehearsal.model import SECOND_READER
from handrail.rehearsal.testing import FINISH, act, case, claim, define, planned, read, submit
from handrail.testing.browser.installed import find_browser
from tests.gitea import PASSWORD, gitea
from tests.host.harness import running
from tests.host.runs import ref, start

PEER = "@playwright/mcp@0.0.88"
EARLIER_PLUGIN_TURNS = 29
"""The least that was counted for the earlier testing plugin, which is not run here."""

TITLE, SECRET = "Printer on fire", "${secret:GITEA_PASSWORD}"
CHECK = claim(f'The heading contains "{TITLE}"', TITLE, "contains", "the heading")
PLAN = case("c1", planned("Sign in"), planned(f'Create the issue "{TITLE}"', CHECK))


def task(origin):
    return (
        f"Open {origin}/user/login, fill in the user tester, fill in the password {SECRET}, sign in, open a new "
        f'issue at /tester/demo/issues/new, fill in the title "{TITLE}", create it, and check: {CHECK}.'
    )


def ours(root, origin):
    with running(root, env={"GITEA_PASSWORD": PASSWORD}) as dsh:
        model = dsh.model
        records = start(
            dsh.chat(),
            f"/test {task(origin)}",
            submit(PLAN),
            [define("s1"), act("navigate", url="/user/login")],
            lambda: [
                act("type", ref(model, 'textbox "Username'), text="tester"),
                act("type", ref(model, 'textbox "Password'), text=SECRET),
                act("click", ref(model, 'button "Sign In')),
            ],
            [FINISH, define("s2"), act("navigate", url="/tester/demo/issues/new")],
            lambda: [
                act("type", ref(model, 'textbox "Title'), text=TITLE),
                act("click", ref(model, 'button "Create Issue')),
            ],
            lambda: [read(1, ref(model, "h1")), FINISH],
        )
        assert (records.refusals, records.statuses) == ([], ["PASS"])
        readings = sum(SECOND_READER in json.dumps(request.get("system")) for request in model.requests)
    return records.script.requests + readings, sum(len(result.text.encode()) for result in records.script.results)


def peer(root, origin):
    """The bytes of its answers, with the snapshot files that they point the model to."""
    command = [
        *npm_program(PEER, "cli.js"),
        "--headless",
        "--isolated",
        "--no-sandbox",
        "--executable-path",
        find_browser(None),
    ]
    ids, answers = itertools.count(), []
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:

        def send(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            return next(message for message in map(json.loads, server.stdout) if "method" not in message)["result"]

        def use(tool, line=None, **arguments):
            if line:
                arguments["target"] = re.findall(rf"{line}.*?\[ref=(\w+)\]", "".join(answers))[-1]
            result = send("tools/call", name=f"browser_{tool}", arguments=arguments)
            text = "".join(block["text"] for block in result["content"])
            assert not result.get("isError"), text
            answers.append(
                text
                + "".join(
                    (root / name).read_text(encoding="utf-8") for name in re.findall(r"\[Snapshot\]\((.*?)\)", text)
                )
            )

        send("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        use("navigate", url=f"{origin}/user/login")
        use("type", 'textbox "Username', text="tester")
        use("type", 'textbox "Password', text=PASSWORD)
        use("click", 'button "Sign In')
        use("navigate", url=f"{origin}/tester/demo/issues/new")
        use("type", 'textbox "Title', text=TITLE)
        use("click", 'button "Create Issue')
        if f'heading "{TITLE} #' not in answers[-1]:
            use("snapshot")
        assert f'heading "{TITLE} #' in answers[-1]
    return sum(len(answer.encode()) for answer in answers)


def run():
    with tempfile.TemporaryDirectory() as folder, gitea(Path(folder, "gitea")) as server:
        (turns, our_bytes), their_bytes = ours(Path(folder), server.origin), peer(Path(folder), server.origin)
    return [
        {"name": "testing.turns", "ours": turns, "peer": EARLIER_PLUGIN_TURNS, "unit": "requests"},
        {"name": "testing.page_bytes", "ours": our_bytes / 1000, "peer": their_bytes / 1000, "unit": "KB"},
    ]
