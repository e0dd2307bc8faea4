"""Each command, tool and view at ten times the usual size. The peer is the same at the usual size."""

import re
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
from playwright.sync_api import expect

from handrail.guard.records.journal import Journal
from handrail.rehearsal import Call, ScriptedModel
from handrail.rehearsal.testing import bind, case, planned, request, step, submit
from tests.guard.records.test_journal import ENTRY
from tests.guard.storage.test_inspection import add_session
from tests.host.desk import NO_DISPLAY, granted, hand
from tests.host.harness import handrail, running
from tests.host.page import Held, browsing, open_workspace, press, send, serving, view
from tests.site import Site
from tests.world import write_files

ROUNDS = 3
FILES, CHANGED, SESSIONS, RECORDS, TRASHED, LINES, STEPS = 2000, 20, 200, 2000, 20, 1000, 1000

# The longest time between two frames while the list is scrolled for three seconds, and so drawn again three times.
SCROLL = """list => new Promise(done => {
  let began, last, worst = 0
  requestAnimationFrame(function frame(now) {
    [began, worst, last] = [began ?? now, Math.max(worst, now - (last ?? now)), now]
    list.scrollTop += 40
    now - began < 3000 ? requestAnimationFrame(frame) : done(worst)
  })
})"""


def milliseconds(act):
    def once():
        started = time.perf_counter()
        act()
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(ROUNDS))


def lived_in(dsh, times):
    """A conversation in a home that has been used for a while."""
    journal = Journal(dsh.home / "agent-guard", time.time)
    for _ in range(RECORDS * times):
        journal.open(ENTRY, durable=False)
    for index in range(SESSIONS * times):
        add_session(dsh.home, dsh.user_home / f"project-{index % 20}", f"s-{index}")
    workspace = dsh.user_home / "project"
    sources = {f"src/{index % 10}/{index}.py": f"value = {index}\n" * 50 for index in range(FILES * times)}
    rows = "".join(f"{index}\n" for index in range(100 * times))
    others = {"long.txt": "A line of an ordinary length, more or less.\n" * LINES * times, "rows.csv": f"n\n{rows}"}
    write_files(workspace, {**sources, **others, "cases.txt": "GET /items/${n}. The status is 200.\n"})
    chat = granted(dsh, "files 60 2000", workspace=workspace)
    chat.turn([hand("delete_path", path=name) for name in list(sources)[-TRASHED * times :]])
    chat.call(f"sed -i s/value/amount/ {' '.join(list(sources)[: CHANGED * times])}")
    return chat


def commands_and_tools(dsh, chat):
    def cli(*words):
        done = handrail(*words, env=dsh.env | {"DSH_HOME": str(dsh.home)}, cwd=chat.workspace)
        assert done.returncode == 0, done

    def tool(*calls):
        assert not any(result.is_error for result in chat.turn(*calls).results), calls

    def trash_and_restore():
        deleted = chat.call(hand("delete_path", path="src/0")).text
        tool(hand("restore_path", trash_id=re.search(r'"trashId": ?"(.*?)"', deleted)[1]))

    for words in ("--help", "inspect", "checkpoints", "doctor guard", "test cases.txt --data rows.csv --list"):
        yield f"handrail {words}", partial(cli, *words.split())
    yield "handrail check", partial(cli, "check", "rm -r src")
    for line in ("/guard status", "/guard checkpoints", "/guard undo", "/guard snapshot", "/desktop-hand status"):
        yield line, partial(chat.command, line)
    yield "/lark-notify status", partial(chat.command, "/lark-notify status")
    yield "a turn with the host's own read", partial(tool, Call("read", {"file_path": "rows.csv"}))
    for call in (
        Call("guard_inspect", {"scope": ["workspaces", "sessions", "layout"]}),
        Call("guard_journal", {"action": "status"}),
        hand("read_file", file_path="long.txt"),
        hand("list_dir", dir_path="src/1"),
        hand("list_trash"),
        hand("write_file", file_path="long.txt", content=(chat.workspace / "long.txt").read_text(), overwrite=True),
    ):
        yield call.tool, partial(tool, call)
    yield "desktop_hand_delete_path, restore_path", trash_and_restore


def views(url, session):
    with httpx.Client(base_url=url.partition("?")[0], trust_env=False, timeout=60) as client:
        client.get(url)

        def draw(name, **shown):
            reply = client.get(f"/handrail/ui/{name}", params={"session": session, **shown}).raise_for_status()
            assert "notice bad" not in reply.text, reply.text

        for one in client.get("/handrail/ui/manifest").json()["views"]:
            yield f"view {one['name']}", partial(draw, one["name"])
        yield "view timeline, all", partial(draw, "timeline", all=1)
        yield "view checkpoints, a diff", partial(draw, "checkpoints", checkpoint=1)
        yield "view storage, inspected", partial(draw, "storage", look=1)


def step_list(url, model, workspace, times):
    write_files(workspace, {"rows.csv": "path\n" + "/item\n" * (STEPS * times // 5)})
    steps = [planned(f"Get ${{path}}, time {word}", "The status is 200") for word in "abcde"]
    held, first = Held(), step("s1", bind(1, "r.status", 200), request("r", "/item"))
    model.untagged = model.script(submit(case("c1", *steps)), first, held.then("Never."))
    with Site() as site, browsing() as page:
        open_workspace(page, url, workspace)
        send(page, f"/test-data rows.csv GET {site.origin}${{path}}. The status is 200.")
        press(page.locator("[data-plan-review-key]"), "Approve")
        page.get_by_role("button", name="Close", exact=True).last.click()
        press(dock := view(page, "test-progress"), "Steps")
        expect(dock.locator("#steps > li")).to_have_count(STEPS)
        with page.expect_response(re.compile("test-progress")) as drawn:
            pass
        took = {
            "view test-progress, all steps": milliseconds(lambda: page.request.get(drawn.value.url)),
            "the longest frame while scrolling them": dock.locator("#steps").evaluate(SCROLL),
        }
        press(dock, "Stop")
        held.release()
    return took


def measure(root, times):
    with running(root, env=NO_DISPLAY) as dsh:
        chat = lived_in(dsh, times)
        took = {name: milliseconds(act) for name, act in commands_and_tools(dsh, chat)}
    with ScriptedModel() as model, serving(dsh.home, model, NO_DISPLAY) as (url, _):
        took |= {name: milliseconds(act) for name, act in views(url, chat.session)}
        return took | step_list(url, model, dsh.user_home / "tests", times)


def run():
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = measure(Path(small), 1), measure(Path(large), 10)
    return [{"name": name, "ours": tenfold[name], "peer": usual[name], "unit": "ms"} for name in usual]
