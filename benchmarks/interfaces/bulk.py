"""Work on many things at once: a folder to sort, a large file, requests that wait, and a team's case files."""

import os
from functools import partial

from benchmarks.interfaces.timing import command_line, milliseconds, tool
from handrail.rehearsal import Call
from tests.host.deciding import save_settings
from tests.host.desk import granted, hand
from tests.host.test_requests import WAITS, wait_for
from tests.testing.inputs.cases.test_sheets import workbook
from tests.world import write_files

DOWNLOADS, MEGABYTES, REQUESTS, CASES = 300, 100, 9, 100


def chores(dsh, times):
    write_files(dsh.user_home, {f"Downloads/{index}.pdf": f"{index}\n" * 500 for index in range(DOWNLOADS * times)})
    chat, plan = granted(dsh), [{"source": "~/Downloads/*.pdf", "destination": "~/Downloads/sorted/"}]
    undo = partial(chat.command, "/guard undo --yes")

    def do(call):
        chat.command("/desktop-hand authorize files 60 10000")
        tool(chat, call)

    move = hand("move_paths", moves=plan)
    for call in (move, hand("copy_paths", copies=plan), hand("trash_paths", paths=["~/Downloads/*.pdf"])):
        yield call.tool, milliseconds(partial(do, call), finish=undo)
    yield "/guard undo --yes, of those moves", milliseconds(undo, partial(do, move))
    assert len(os.listdir(dsh.user_home / "Downloads")) == DOWNLOADS * times


def large_file(dsh, times):
    chat = granted(dsh)
    with (file := chat.workspace / "video.mp4").open("wb") as video:
        video.writelines(os.urandom(2**20) for _ in range(MEGABYTES * times))
    delete, undo = partial(tool, chat, Call.bash("rm video.mp4")), partial(chat.command, "/guard undo --yes")
    yield "deleting a large file", milliseconds(delete, finish=undo)
    yield "/guard undo --yes, of that", milliseconds(undo, delete)
    file.unlink()


def requests(dsh, times, env):
    wait_for(dsh.home, 0)
    save_settings(dsh.home, enabled=False)  # Decision mode would answer in the place of the person.
    chat = dsh.chat(full_access=True)
    write_files(chat.workspace, {f"{index}/only-copy.txt": "Mine" for index in range(REQUESTS * times)})
    removals = [Call.bash(f"rm -r {folder.name}") for folder in chat.workspace.iterdir()]
    yield "a call that becomes a request", milliseconds(lambda: chat.call(removals.pop()))
    results = chat.turn(removals).results
    assert all(WAITS in result.text for result in results), results
    yield "/guard requests", milliseconds(partial(chat.command, "/guard requests"))
    yield "handrail requests", milliseconds(partial(command_line, dsh, env, "requests", cwd=chat.workspace))
    save_settings(dsh.home, enabled=True)


def case_files(dsh, times, env):
    folder, numbers = dsh.user_home / "suite", range(CASES * times)
    rows = [[f"C{n}", f"Order {n}", f"1. Open /{n}\n2. Click Order", f"The total is {n}"] for n in numbers]
    heading = "## Order {0}\n\nSteps:\n1. Open /{0}\n2. Click Order\n\nExpected:\n- The total is {0}\n\n"
    scenario = "Scenario: Order {0}\n  Given I open /{0}\n  When I click Order\n  Then the total is {0}\n"
    files = {
        "cases.md": "".join(map(heading.format, numbers)),
        "cases.feature": "Feature: Orders\n" + "".join(map(scenario.format, numbers)),
    }
    write_files(folder, files)
    (folder / "cases.xlsx").write_bytes(workbook(Orders=[["ID", "Title", "Steps", "Expected"], *rows]))
    for name in (*files, "cases.xlsx"):
        listing = partial(command_line, dsh, env, "test", name, "--list", cwd=folder)
        yield f"handrail test {name} --list", milliseconds(listing)
