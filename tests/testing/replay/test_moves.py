"""Every kind of action and capture, recorded, replayed and exported."""

import re

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step
from handrail.testing.browser import session
from tests.host.runs import plain_pytest
from tests.site import Reply
from tests.testing.replay.rig import Workspace
from tests.waiting import TIMEOUT

pytestmark = pytest.mark.heavy

PAGE = """<p id=out></p><script>const say = (text) => (out.innerText += text)</script>
<select aria-label=Size onchange="say(this.value)"><option>S<option value=a>L</select>
<label><input type=checkbox onchange="say('b')">Gift</label>
<input aria-label=Search onkeydown="event.key === 'Enter' && say(this.value)">
<button ondblclick="say('d')">Inbox 3</button>
<b draggable=true>Card</b><i ondragover="event.preventDefault()" ondrop="say('e')">Column</i>
<button onclick="say(prompt('Name?'))">Ask</button>
<div><button class=icon onclick="say('g')"><svg width=9 height=9></svg></button><button class=other></button></div>
<div><button>Same</button><button onclick="say('h')">Same</button></div>
<iframe srcdoc="<button onclick=&quot;parent.eval('say(`i`)')&quot;>Inner</button>"></iframe>
<div id=host></div>
<script>host.attachShadow({mode: 'closed'}).innerHTML = `<button onclick="say('j')">Shadow</button>`</script>
<input type=file hidden onchange="say('k')"><a href=/file download>Save</a><a href=/next target=_blank>More</a>
<ul class=shelf><li>Tea<li>Rice</ul><button disabled>Pay</button>"""


def test_each_survives_recording_replay_and_export(tmp_path, site):
    def button(name, **more):
        return {"role": "button", "name": name, **more}

    site.pages |= {
        "/": Reply(PAGE, headers={"set-cookie": "visit=1"}),
        "/file": Reply("receipt"),
        "/next": "<title>Next</title>",
        "/me": lambda asked: {"visits": int(asked.headers["cookie"][-1]) + 1},
    }
    (tmp_path / "note.txt").write_text("hello")
    readings = {
        'The output is "abcdefghijk"': ("it", "abcdefghijk", "eq", capture("it", "text", {"css": "#out"})),
        'The dialog is "Name?"': ("asked", "Name?", "eq", None),
        'The shelf includes "Rice"': (
            "all",
            "Rice",
            "has_item",
            capture("all", "texts", {"role": "listitem", "within": "ul"}),
        ),
        '"Pay" is disabled': ("off", False, "eq", capture("off", "enabled", button("Pay"))),
        'The search box is "c"': ("box", "c", "eq", capture("box", "value", {"role": "textbox"})),
        'The link is "/next"': (
            "to",
            "/next",
            "eq",
            capture("to", "attribute", {"text": "More"}, attribute="href", path_only=True),
        ),
        'The download is "receipt"': ("file.text", "receipt", "eq", capture("file", "download")),
        'The title is "Next"': ("title", "Next", "eq", None),
        "The number of visits is 2": ("me.body.visits", 2, "eq", request("me", "/me", cookies="browser")),
    }
    calls = step(
        "s1",
        act("navigate", url="/"),
        *(bind(n, reading[0]) for n, reading in enumerate(readings.values(), 1)),
        act("select", {"css": "select"}, options=["L"]),
        act("check", {"role": "checkbox"}),
        act("type", {"role": "textbox"}, text="c"),
        act("key", key="Enter"),
        act("double_click", button("Inbox 3")),
        act("drag", {"css": "b"}, to={"css": "i"}),
        act("click", button("Ask"), dialog="accept", dialog_text="f"),
        capture("asked", "dialog"),
        act("click", {"css": ".icon"}),
        act("click", button("Same", index=1)),
        act("click", button("Inner")),
        act("click", button("Shadow")),
        act("upload", {"css": "[type=file]"}, files=["note.txt"]),
        act("click", {"text": "Save"}),
        *(reading[3] for reading in readings.values() if reading[3]),
        act("click", {"text": "More"}),
        capture("title", "title"),
    )
    workspace = Workspace(
        tmp_path, f"Try everything at {site.origin} in a browser, with note.txt. {'. '.join(readings)}."
    )
    checks = [
        claim(quote, *reading[1:3], aspect="enabled" if "disabled" in quote else "value")
        for quote, reading in readings.items()
    ]
    workspace.record([case("c1", planned("Try everything", *checks))], calls)
    site.pages["/"].body = PAGE.replace("Inbox 3", "Inbox 4")
    outcome = workspace.suite(audit=True).run()
    assert outcome.passed, outcome.summary
    (tmp_path / "test_it.py").write_text(workspace.suite().export(), encoding="utf-8")
    assert "1 passed" in (done := plain_pytest(tmp_path)).stdout, done.stdout


def test_a_replay_waits_where_the_page_sent_a_late_request(tmp_path, site, monkeypatch):
    monkeypatch.setattr(session, "_LATE_SECONDS", -TIMEOUT)  # However soon it comes.
    site.pages |= {"/": "<button onclick=\"fetch('/item')\">Load</button><p>Ready</p>", "/item": {}}
    check, load = claim('It says "Ready"', "Ready"), act("click", {"role": "button", "name": "Load"})
    moves = act("navigate", url="/"), load, load, bind(1, "it"), capture("it", "text", {"css": "p"})
    workspace = Workspace(tmp_path, f"Load twice at {site.origin}. {check}.")
    workspace.record([case("c1", planned("Load twice", check))], step("s1", *moves))
    assert re.findall(r'"action": "(navigate|click|wait)"', workspace.file.read_text(encoding="utf-8")) == [
        "navigate", "click", "wait", "click",
    ]  # fmt: skip
    assert workspace.suite().run().passed
