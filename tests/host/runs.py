"""Running a test command on the real host, and reading what it left on the disk."""

import json
import os
import re
import subprocess
import sys
import threading

from handrail.rehearsal import Call
from tests.waiting import TIMEOUT, eventually

PATIENT = {"checkSeconds": TIMEOUT, "loadSeconds": TIMEOUT, "graceSeconds": TIMEOUT, "cleanupSeconds": TIMEOUT}
"""Settings whose deadlines only a real failure reaches."""

AT_ONCE = 0.2
"""Seconds for a deadline that is meant to run out.

As `checkSeconds` it does not hurry what a page was loaded with, since every wait has a look before it gives up.
"""


class Records:
    def __init__(self, folder, script=None):
        self.folder, self.script = folder, script

    @classmethod
    def latest(cls, workspace, script=None):
        return cls(
            max((workspace / "artifacts/runs").iterdir(), key=lambda run: (run / "input.json").stat().st_mtime_ns),
            script,
        )

    @property
    def results(self):
        self.wait_for("state.saved")
        return json.loads((self.folder / "results.json").read_bytes())

    @property
    def statuses(self):
        return [instance["status"] for instance in self.results["instances"]]

    @property
    def events(self):
        return [json.loads(line) for line in (self.folder / "events.jsonl").read_bytes().split(b"\n")[:-1]]

    @property
    def refusals(self):
        return [result.text for result in self.script.results if result.is_error and "Skipped" not in result.text]

    def wait_for(self, kind):
        eventually(lambda: [event["type"] for event in self.events], lambda kinds: kind in kinds)

    def steps(self, instance=0):
        return {step["id"]: step["status"] for step in self.results["instances"][instance]["steps"]}

    def text(self):
        """Every file but the pictures."""
        files = (file for file in self.folder.rglob("*") if file.is_file() and file.suffix != ".jpg")
        return "\n".join(file.read_text(encoding="utf-8") for file in files)


def start(chat, line, *replies):
    """The model's replies are followed in whichever conversation asks next, if it has had no scripted turn."""
    model = chat.dsh.model
    model.untagged = model.script(*replies)
    chat.said = chat.say(line)
    assert chat.said.end != "refused", chat.said.error
    return Records.latest(chat.workspace, model.untagged)


def on_request(site, call, act):
    """Acts in the background, once the site has received the call."""

    def wait_and_act():
        site.wait_for(call)
        act()

    threading.Thread(target=wait_and_act, daemon=True).start()


def ref(model, line):
    """A target for the element whose line in the latest page views matches."""
    views = "\n".join(result.text for result in model.untagged.results)
    return {"ref": int(re.findall(rf"^ *(\d+) {line}", views, re.MULTILINE)[-1])}


def copy_examples(examples, workspace, usual, origin, *, recordings=True):
    for example in examples.glob("*.*"):
        if recordings or not example.name.endswith(".replay.json"):
            text = example.read_text(encoding="utf-8").replace(usual, origin)
            (workspace / example.name).write_text(text, encoding="utf-8")


def assert_is_the_example(recording, examples, usual, origin):
    """With RECORD_EXAMPLES=1, it becomes the example."""
    text, committed = recording.read_text(encoding="utf-8").replace(origin, usual), examples / recording.name
    if os.environ.get("RECORD_EXAMPLES"):
        committed.write_text(text, encoding="utf-8")
    assert text == committed.read_text(encoding="utf-8")


def pytest_in(folder, *args, env=None, first=""):
    """With only the plugins that `args` name."""
    program = f"import sys, pytest; {first}\nsys.exit(pytest.main())"
    return subprocess.run(
        [sys.executable, "-c", program, "-q", "--rootdir", folder, "--basetemp", folder / "temp", *args],
        cwd=folder,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "DSH_HOME": str(folder)} | (env or {}),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def plain_pytest(folder, *args, env=None):
    """Where Handrail cannot be imported."""
    return pytest_in(folder, *args, env=env, first="sys.modules['handrail'] = None")


def tool_names(request):
    return {tool["name"] for tool in request["tools"]}


CURRENT = Call("test_current")
