"""A case of one step on the shop's first page."""

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step, submit
from tests.host.runs import start

OPEN = act("navigate", url="/")
OUT = {"css": "#out"}


def button(name):
    return {"role": "button", "name": name}


def run(chat, site, checks, *replies, task=""):
    """One step with these checks."""
    line = f"/test At {site.origin}: {task} {'. '.join(map(str, checks))}."
    return start(chat, line, submit(case("c1", planned(task or "Look", *checks))), *replies)


def says(text, *actions):
    return [claim(f'The output is "{text}"', text)], step(
        "s1", OPEN, *actions, bind(1, "out"), capture("out", "text", OUT)
    )


def passes(records):
    return (records.refusals, records.statuses) == ([], ["PASS"])
