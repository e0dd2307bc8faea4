"""`testing.replay` and `testing.api_replay`: recorded cases against Gitea, beside scripts that do the same.

Both sides are whole processes, from start to exit. Ours also writes its ledger, evidence and reports.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.flow import PLAN, SECRET, TITLE, task
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step
from handrail.testing.browser.chromium import SWITCH
from handrail.testing.browser.installed import find_browser
from tests.gitea import PASSWORD, gitea
from tests.testing.replay.rig import Workspace

ISSUES = "/api/v1/repos/tester/demo/issues"
TITLES = ["alpha", "beta", "gamma"]

PLAYWRIGHT = """
import os, sys
from playwright.sync_api import expect, sync_playwright

origin, program, switch, title = sys.argv[1:]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=program, args=[switch])
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"{origin}/user/login")
    page.get_by_role("textbox", name="Username or Email Address").fill("tester")
    page.get_by_role("textbox", name="Password").fill(os.environ["GITEA_PASSWORD"])
    page.get_by_role("button", name="Sign In").click()
    page.goto(f"{origin}/tester/demo/issues/new")
    page.get_by_role("textbox", name="Title").fill(title)
    page.get_by_role("button", name="Create Issue").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(title)
    browser.close()
"""

HTTPX = """
import csv, sys
import httpx

with httpx.Client(trust_env=False) as client, open("cases.csv") as rows:
    for row in csv.DictReader(rows):
        reply = client.get(f"{sys.argv[1]}/{row['number']}?row={row['row']}")
        assert reply.status_code == 200 and reply.json()["title"] == row["title"]
"""


def flow(folder, origin):
    return Workspace(folder, task(origin)).record(
        [PLAN],
        step(
            "s1",
            act("navigate", url="/user/login"),
            act("type", {"role": "textbox", "name": "Username or Email Address *"}, text="tester"),
            act("type", {"role": "textbox", "name": "Password"}, text=SECRET),
            act("click", {"role": "button", "name": "Sign In"}),
        ),
        step(
            "s2",
            act("navigate", url="/tester/demo/issues/new"),
            act("type", {"role": "textbox", "name": "Title"}, text=TITLE),
            act("click", {"role": "button", "name": "Create Issue"}),
            bind(1, "heading"),
            capture("heading", "text", {"role": "h1"}),
        ),
        secrets={"GITEA_PASSWORD": PASSWORD},
    )


def issues(folder, origin):
    checks = claim("The status is 200", 200), claim('The title is "${title}"', "${title}")
    return Workspace(
        folder,
        f"GET {origin}{ISSUES}/${{number}}?row=${{row}}. {'. '.join(map(str, checks))}.",
        "row,number,title\n7,2,beta\n",
    ).record(
        [case("c1", planned("Get the issue ${number} for row ${row}", *checks))],
        step("s1", bind(1, "r.status"), bind(2, "r.body.title"), request("r", f"{ISSUES}/2?row=7")),
    )


def rows(count):
    """No two are alike."""
    return "row,number,title\n" + "".join(f"{n},{n % 3 + 1},{TITLES[n % 3]}\n" for n in range(count))


def seconds(workspace, *args):
    env = os.environ | {"GITEA_PASSWORD": PASSWORD, "DSH_HOME": str(workspace.folder)}
    started = time.perf_counter()
    subprocess.run([sys.executable, *args], cwd=workspace.folder, env=env, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def compared(name, workspace, rounds, *script):
    ours = "-m", "handrail", "test", "cases.txt", "--strict", *(["--data", workspace.data] if workspace.data else [])
    pairs = [(seconds(workspace, *ours), seconds(workspace, "-c", *script)) for _ in range(rounds)]
    medians = map(statistics.median, zip(*pairs, strict=True))
    return {"name": name, **dict(zip(("ours", "peer"), medians, strict=True)), "unit": "s"}


def run():
    with tempfile.TemporaryDirectory() as root, gitea(Path(root, "gitea")) as server:
        origin, (flow_folder, api_folder) = server.origin, (Path(tempfile.mkdtemp(dir=root)) for _ in range(2))
        yield compared(
            "testing.replay", flow(flow_folder, origin), 9, PLAYWRIGHT, origin, find_browser(None), SWITCH, TITLE
        )
        workspace = issues(api_folder, origin)
        for name, count, rounds in (("testing.api_replay", 1000, 5), ("testing.api_replay.10000", 10_000, 1)):
            workspace.write_rows(rows(count))
            yield compared(name, workspace, rounds, HTTPX, origin + ISSUES)
