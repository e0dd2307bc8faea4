"""A workspace on the real host whose cases are recorded, replayed and repaired."""

import json
import re

from handrail.api import Suite
from handrail.rehearsal.testing import act, bind, case, claim, planned, request, step, submit
from tests.host.runs import start

OPEN = act("navigate", url="/")
STATUS = claim("The status is 200", 200, subject="the status")


class Project:
    """A workspace with one case file."""

    def __init__(self, dsh):
        self.dsh, self.chat = dsh, dsh.chat()
        self.folder = self.chat.workspace
        self.file = self.folder / "cases.txt.replay.json"

    def write(self, *cases, rows=None):
        (self.folder / "cases.txt").write_text("\n".join(cases), encoding="utf-8")
        self.data = rows and "rows.csv"
        (self.folder / "rows.csv").write_text(rows or "", encoding="utf-8")

    def say(self, *replies):
        self.dsh.reply = self.dsh.reply or True
        line = "/test-data rows.csv --file cases.txt" if self.data else "/test-run cases.txt"
        return start(self.chat, line, *replies)

    def record(self, *replies):
        records = self.say(*replies)
        assert (records.refusals, set(records.statuses)) == ([], {"PASS"})
        return records

    def suite(self, replay="strict", **options):
        return Suite("cases.txt", self.data, replay=replay, workspace=self.folder, dsh_home=self.dsh.home, **options)

    def replay(self, replay="strict", workers=1, **options):
        self.outcome = self.suite(replay, **options).run(workers)
        return [instance.status for instance in self.outcome.instances()]

    @property
    def recordings(self):
        return json.loads(self.file.read_bytes())["cases"]

    @property
    def moves(self):
        return [move for recording in self.recordings for step in recording["steps"] for move in step["moves"]]


def repairs_with(dsh, *lines):
    """The model offers the first element whose line matches. Returns the prompts that it gets."""
    prompts = []

    def answer(prompt):
        if "\nMove: " not in prompt:
            return None
        prompts.append(prompt)
        found = (number for line in lines for number in re.findall(rf"^ *(\d+) {line}", prompt, re.MULTILINE))
        return json.dumps(next(({"ref": int(number)} for number in found), {"gone": "It is not there."}))

    dsh.model.completer = answer
    return prompts


def get(path="/item"):
    return step("s1", bind(1, "r.status"), request("r", path))


def getting(*cases):
    return submit(*(case(name, planned("Get", STATUS)) for name in cases))
