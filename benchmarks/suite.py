"""`testing.suite`: 60 browser cases beside Playwright Test. `testing.record_rows`: model requests for 50 data rows.

Both runners are whole processes with two workers, the same Chromium and the same switch, and each takes a screenshot in
every case and writes an HTML and a JUnit report.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.peer import npm_program
from benchmarks.replay import seconds
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, read, step, submit
from handrail.testing.browser.chromium import SWITCH
from handrail.testing.browser.installed import find_browser
from tests.host.harness import running
from tests.host.runs import PATIENT, start
from tests.site import Site
from tests.testing.replay.rig import Workspace

PEER = "@playwright/test@1.66.1"
CASES, ROWS, ROUNDS = 60, 50, 3

SHOP = """<!doctype html><title>Shop</title><h1>Tea</h1><label>Count <input></label><button>Order</button><p id=total>
<script>
document.querySelector('button').onclick = async () => {
  const reply = await fetch('/order', { method: 'POST', body: document.querySelector('input').value })
  total.textContent = (await reply.json()).total
}
</script>"""
SPEC = """
const { test, expect } = require('@playwright/test')
for (let count = 1001; count <= 1000 + CASES; count++)
  test(`order ${count}`, async ({ page }) => {
    await page.goto('/')
    await page.getByRole('textbox', { name: 'Count' }).fill(`${count}`)
    await page.getByRole('button', { name: 'Order' }).click()
    await expect(page.locator('#total')).toHaveText(`${count * 3}`)
  })
"""
CHECK = claim("The total is ${total}", "${total}", subject="the total")
PLAN = case("c1", planned("Order ${count}", CHECK))


def task(site):
    return f"Open {site.origin} and order ${{count}}. {CHECK}."


def rows(count):
    return "count,total\n" + "".join(f"{n},{n * 3}\n" for n in range(1001, 1001 + count))


def ordering(count):
    return (
        act("navigate", url="/"),
        act("type", {"role": "textbox", "name": "Count"}, text=str(count)),
        act("click", {"role": "button", "name": "Order"}),
    )


def playwright_test(folder, site):
    """The command that runs it, once its files lie in `folder`."""
    program = npm_program(PEER, "cli.js")
    launch = {"executablePath": find_browser(None), "args": [SWITCH]}
    use = {
        "baseURL": site.origin,
        "screenshot": "on",
        "viewport": {"width": 1280, "height": 800},
        "launchOptions": launch,
    }
    reporters = [["html", {"open": "never"}], ["junit", {"outputFile": "junit.xml"}]]
    config = {"fullyParallel": True, "workers": 2, "timeout": 0, "reporter": reporters, "use": use}
    (folder / "playwright.config.js").write_text(f"module.exports = {json.dumps(config)}")
    (folder / "shop.spec.js").write_text(SPEC.replace("CASES", str(CASES)))
    (folder / "node_modules").symlink_to(program[1].parents[2])
    return [*program, "test"]


def suite(root, site, rounds=ROUNDS):
    ours, theirs = (Path(tempfile.mkdtemp(dir=root)) for _ in range(2))
    workspace = Workspace(ours, task(site), rows(1))
    workspace.record([PLAN], step("s1", *ordering(1001), bind(1, "it"), capture("it", "number", {"css": "#total"})))
    workspace.write_rows(rows(CASES))
    command, pairs = playwright_test(theirs, site), []
    for _ in range(rounds):
        own = seconds(
            workspace, "-m", "handrail", "test", "cases.txt", "--data", "cases.csv", "--strict", "--workers=2"
        )
        started = time.perf_counter()
        subprocess.run(command, cwd=theirs, check=True, stdout=subprocess.DEVNULL)
        pairs.append((own, time.perf_counter() - started))
    own, peer = map(statistics.median, zip(*pairs, strict=True))
    return {"name": "testing.suite", "ours": own, "peer": peer, "unit": "s"}


def record_rows(root, site):
    """The peer is the same scripted model doing every row, which it does when nothing is recorded."""

    def requests(dsh, replay, done):
        (dsh.home / "testing.config.json").write_text(json.dumps(PATIENT | {"replay": replay}))
        chat = dsh.chat()
        dsh.reply = True
        (chat.workspace / "rows.csv").write_text(rows(ROWS))
        replies = (step("s1", *ordering(n), read(1, {"css": "#total"})) for n in range(1001, 1001 + done))
        records = start(chat, f"/test-data rows.csv {task(site)}", submit(PLAN), *replies)
        assert (records.refusals, records.statuses) == ([], ["PASS"] * ROWS)
        return records.results["modelCalls"]

    with running(root) as dsh:
        ours, peer = requests(dsh, "repair", 1), requests(dsh, "off", ROWS)
    return {"name": "testing.record_rows", "ours": ours, "peer": peer, "unit": "requests"}


def run(*benchmarks):
    with tempfile.TemporaryDirectory() as root, Site() as site:
        site.pages |= {"/": SHOP, "POST /order": lambda asked: {"total": int(asked.body) * 3}}
        for benchmark in benchmarks or (suite, record_rows):
            yield benchmark(Path(root), site)
