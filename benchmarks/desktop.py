"""`desktop.screenshot` and `desktop.typing`: whole tool calls, with their checks and audit, on a private X display."""

import asyncio
import json
import os
import statistics
import subprocess
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

from benchmarks.peer import python_with
from handrail.core.calls import Session
from handrail.core.events import Events
from handrail.core.places import Places
from handrail.desktop.feature import Desktop
from handrail.dsh.call_kinds import host_call
from tests.desktop.screen.contract import MIXED
from tests.display import Display

ROUNDS = 15
SIZE = (2560, 1600)

# It stays running, so that only the call is timed. MouseInfo, a window that is not used, would need Tk.
PYAUTOGUI = """
import sys, time
sys.modules["mouseinfo"] = None
import pyautogui
for line in sys.stdin:
    started = time.perf_counter()
    pyautogui.screenshot(line.strip())
    print((time.perf_counter() - started) * 1000, flush=True)
"""


class Model:
    """Makes calls as the gate and the host pass them on."""

    def __init__(self, desktop, session):
        self.desktop, self.session = desktop, session

    async def call(self, name, **args):
        call = host_call("call", f"desktop_hand_{name}", args, self.session.workspace, self.session, is_own=True)
        (tool,) = (tool for tool in self.desktop.tabled if tool.name == call.tool)
        for stage in (self.desktop.judge, self.desktop.admit):
            assert (await stage(call, [])).decision == "pass"
        return await tool.run(call)


def medians(name, taken, unit="ms"):
    """The first round loads libraries, and is left out."""
    return {"name": name, **{side: statistics.median(values[1:]) for side, values in taken.items()}, "unit": unit}


async def screenshots(display, model):
    """Of Blender. Ours also makes the smaller picture for the model, which the peer does not."""
    python, file = python_with("pyautogui==0.9.54", "pillow"), display.home / "peer.png"
    times, pipes = {"ours": [], "peer": []}, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with display.blender(), display.start(python, "-c", PYAUTOGUI, text=True, **pipes) as peer:
        for _ in range(ROUNDS + 1):
            started = time.perf_counter()
            result = await model.call("screenshot")
            times["ours"].append((time.perf_counter() - started) * 1000)
            print(file, file=peer.stdin, flush=True)
            times["peer"].append(float(peer.stdout.readline()))
    ours, theirs = Image.open(json.loads(result.text)["path"]), Image.open(file)
    assert (ours.size, ours.tobytes()) == (SIZE, theirs.tobytes())
    assert len(ours.getcolors(2**24)) > 1000
    return [medians("desktop.screenshot", times)]


async def typing(display, model):
    """Until the editor's text has been read back."""
    typists = {
        "ours": lambda: model.call("type_text", text=MIXED),
        "peer": lambda: asyncio.to_thread(display.xdotool, "type", MIXED),
    }
    times, wrong = ({side: [] for side in typists} for _ in range(2))
    with display.mousepad() as editor:
        for _ in range(ROUNDS + 1):
            for side, type_it in typists.items():
                editor.clear()
                await asyncio.sleep(1)  # The window manager is still reloading its keymap after the other's turn.
                started = time.perf_counter()
                await type_it()
                text = editor.text()
                times[side].append((time.perf_counter() - started) * 1000)
                right = sum(block.size for block in SequenceMatcher(None, MIXED, text, False).get_matching_blocks())
                wrong[side].append(max(len(MIXED), len(text)) - right)
    worst = {side: max(counts) for side, counts in wrong.items()}
    return [medians("desktop.typing", times), {"name": "desktop.typing.wrong", **worst, "unit": "characters"}]


async def measure(root, display):
    (workspace := root / "project").mkdir()
    talk = SimpleNamespace(reveal=lambda *_: asyncio.sleep(0), takes_pictures=lambda _: asyncio.sleep(0, True))
    host = SimpleNamespace(pid=os.getpid(), notice=lambda *_: asyncio.sleep(0), conversations=talk)
    model = Model(Desktop(Places.here(root / "home"), host, Events()), Session("bench", str(workspace), "bench"))
    try:
        await model.desktop.desktop_hand(model.session, "authorize input 60 200")
        return [*await screenshots(display, model), *await typing(display, model)]
    finally:
        await model.desktop.close()


def run():
    with tempfile.TemporaryDirectory() as folder, Display(Path(folder), SIZE) as display, display.entered():
        return asyncio.run(measure(Path(os.path.realpath(folder)), display))
