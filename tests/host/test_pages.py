"""What real pages do to a test: frames, tabs, dialogs, files, slowness and size."""

import json

import pytest

from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, claim, define, planned, step, submit
from tests.host.page_case import OPEN, OUT, button, passes, run, says
from tests.host.runs import AT_ONCE, ref, start
from tests.site import Reply, Site

pytestmark = pytest.mark.usefixtures("run_settings")


@pytest.fixture
def chat(dsh):
    dsh.model.requests.clear()
    return dsh.chat()


FORM = """<p id=out>nothing</p><script>const say = (text) => (out.innerText = text)</script>
<select aria-label=Size onchange="say(this.value)"><option>S<option value=large>L</select>
<label><input type=checkbox onchange="say('ticked')">Gift</label>
<input aria-label=Search onkeydown="event.key === 'Enter' && say('searched ' + this.value)">
<button onmouseenter="say('hovered')" ondblclick="say('twice')">Tip</button>
<b draggable=true>Card</b><i ondragover="event.preventDefault()" ondrop="say('dropped')">Column</i>
<button onclick="say(confirm('Delete all?') ? 'deleted' : 'kept')">Delete</button>
<button onclick="alert('Hello'); say('alerted')">Alert</button>
<button onclick="say('hi ' + prompt('Name?'))">Ask</button>
<button onclick="fetch('/late').then(() => setTimeout(say, 400, 'late'))">Slow</button>"""


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("large", [act("select", {"role": "combobox"}, options=["L"])]),
        ("ticked", [act("check", {"role": "checkbox", "name": "Gift"})]),
        ("searched tea", [act("type", {"role": "textbox"}, text="tea"), act("key", key="Enter")]),
        ("hovered", [act("hover", button("Tip"))]),
        ("twice", [act("double_click", button("Tip"))]),
        ("dropped", [act("drag", {"text": "Card"}, to={"text": "Column"})]),
        ("kept", [act("click", button("Delete"))]),
        ("deleted", [act("click", button("Delete"), dialog="accept")]),
        ("alerted", [act("click", button("Alert"))]),
        ("hi tester", [act("click", button("Ask"), dialog="accept", dialog_text="tester")]),
        ("late", [act("click", button("Slow"))]),
        ("nothing", [act("navigate", url="/item"), act("back"), act("reload"), act("wait", OUT)]),
    ],
)
def test_actions(chat, site, text, actions):
    site.pages |= {"/": FORM, "/late": Reply(delay=0.5)}
    assert passes(run(chat, site, *says(text, *actions)))


def test_captures(chat, site):
    site.pages["/"] = (
        FORM + '<title>Shop</title><a href="sub/page?x=1">More</a><u>Sum: 1.234,5 € net</u><input type=reset disabled>'
    )
    wanted = {
        'The title is "Shop"': ("Shop", ("title",), {}),
        'The path is "/"': ("/", ("url",), {"path_only": True}),
        'The link is "/sub/page"': (
            "/sub/page",
            ("attribute", {"role": "link"}),
            {"attribute": "href", "path_only": True},
        ),
        'The size is "S"': ("S", ("value", {"role": "combobox"}), {}),
        "The gift box is not ticked": (False, ("value", {"role": "checkbox"}), {}),
        "The price is 1234.5": (1234.5, ("number", {"css": "u"}), {}),
        "Reset is disabled": (False, ("enabled", button("Reset")), {}),
        'The labels are only "Card" and "Column"': (["Card", "Column"], ("texts", {"css": "b, i"}), {}),
        "There are 6 buttons": (6, ("count", {"role": "button"}), {}),
        'The question is "Delete all?"': ("Delete all?", ("dialog",), {}),
    }
    binds = [bind(n, f"v{n}") for n in range(1, len(wanted) + 1)]
    captures = [capture(f"v{n}", *how, **more) for n, (_, how, more) in enumerate(wanted.values(), 1)]
    checks = [
        claim(quote, value, aspect=how[0] if how[0] == "enabled" else "value")
        for quote, (value, how, _) in wanted.items()
    ]
    assert passes(run(chat, site, checks, step("s1", OPEN, act("click", button("Delete")), *binds, *captures)))


def test_unchanged_is_not_judged_before_the_page_has_had_time_to_change(chat, site, run_settings):
    run_settings(checkSeconds=2)
    site.pages["/"] = "<p id=out>1</p><button onclick='setTimeout(() => (out.innerText = 2), 1000)'>Go</button>"
    reads = capture("before", "text", OUT), act("click", button("Go")), capture("after", "text", OUT)
    calls = step("s1", OPEN, bind(1, "after", expected_from="before"), *reads)
    assert run(
        chat, site, [claim("The output is the same as before", comparedWith="the output before")], calls
    ).statuses == ["FAIL"]


def test_an_earlier_dialog_does_not_count_for_a_later_click(chat, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    site.pages["/"] = FORM
    clicks = act("click", button("Alert")), act("click", button("Tip"))
    calls = step("s1", OPEN, *clicks, bind(1, "said"), capture("said", "dialog"))
    assert run(chat, site, [claim('The dialog says "Hello"', "Hello")], calls).statuses == ["ERROR"]


@pytest.mark.parametrize("kind", ["count", "texts"])
def test_a_list_can_be_shown_to_be_empty(chat, site, run_settings, kind):
    run_settings(checkSeconds=AT_ONCE)
    site.pages["/"] = "<ul></ul>"
    for target, status in (({"role": "listitem"}, "PASS"), ({"css": ".misspelt"}, "ERROR")):
        calls = step("s1", OPEN, bind(1, "rows.length"), capture("rows", kind, target))
        assert run(chat, site, [claim("The search finds nothing", 0, aspect="count")], calls).statuses == [status]


def test_absence_is_of_words_and_not_of_letters(chat, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    site.pages["/"] = "<button>Credit card</button><button>Save/exit  now</button>"
    for name, status in (("Edit", "PASS"), ("save/exit now", "FAIL")):
        calls = step("s1", OPEN, bind(1, "it"), capture("it", "visible", button(name)))
        assert run(chat, site, [claim(f'There is no "{name}" button', name, "absent")], calls).statuses == [status]


def test_nested_frames_and_shadow_roots(dsh, chat, site):
    inner = """<div id=host></div><script>const root = host.attachShadow({mode: 'closed'})
        root.innerHTML = '<button>Deep</button><p id=out></p>'
        root.firstChild.onclick = () => (root.lastChild.innerText = 'reached')</script>"""
    site.pages |= {
        "/": "<iframe src=/middle height=400></iframe>",
        "/middle": "<iframe src=/inner></iframe>",
        "/inner": inner,
    }
    checks, (first, opening, *rest) = says("reached")
    assert passes(
        run(chat, site, checks, [first, opening], lambda: [act("click", ref(dsh.model, 'button "Deep')), *rest])
    )


def test_work_goes_on_in_a_new_tab(chat, site):
    site.pages |= {
        "/": "<p id=out>old</p><a href=/new target=_blank>New</a>",
        "/new": Reply("<p id=out class=arrived>new</p>", delay=0.3),
    }
    assert passes(run(chat, site, *says("new", act("click", {"role": "link"}))))
    assert passes(
        run(
            chat,
            site,
            *says("old", act("click", {"role": "link"}), act("wait", {"css": ".arrived"}), act("tab", tab=1)),
        )
    )


@pytest.mark.parametrize("target", [{"css": "input"}, {"text": "Pick"}])
def test_an_upload_takes_only_what_the_task_names_and_the_page_accepts(chat, site, target):
    site.pages["/"] = (
        "<label>Pick<input type=file hidden accept=.csv onchange='out.innerText = files[0].name'></label><p id=out>"
    )
    for name in ("a.csv", "a.exe", "private.csv", "../far.csv"):
        (chat.workspace / name).write_text("1")
    checks, (first, opening, *rest) = says("a.csv")
    attempts = [act("upload", target, files=[name]) for name in ("a.exe", "private.csv", "../far.csv")]
    last = [act("upload", target, files=["a.csv"]), *rest]
    records = run(chat, site, checks, [first, opening], *attempts, last, task="Upload a.exe, ../far.csv or a.csv.")
    assert records.statuses == ["PASS"]
    for words, refusal in zip(("accepts only .csv", "does not name", "outside"), records.refusals, strict=True):
        assert words in refusal


def test_a_download_can_be_checked(chat, site):
    attachment = Reply("a,b\n1,Tea\n", headers={"content-disposition": "attachment; filename=stock.csv"})
    site.pages |= {"/": "<a href=/export>Export</a>", "/export": attachment}
    binds = bind(1, "file.name"), bind(2, "file.text")
    calls = step("s1", OPEN, act("click", {"role": "link"}), *binds, capture("file", "download"))
    assert passes(
        run(
            chat,
            site,
            [claim('The file is "stock.csv"', "stock.csv"), claim('It contains "Tea"', "Tea", "contains")],
            calls,
        )
    )


@pytest.mark.parametrize("way", ["link", "redirect", "frame", "tab"])
def test_a_page_cannot_lead_the_browser_to_another_site(chat, site, way):
    with Site() as other:
        links = {"link": f"href={other.origin}", "redirect": "href=/away", "tab": f"href={other.origin} target=_blank"}
        site.pages["/"] = f"<p id=out>here</p><a {links.get(way, 'href=#')}>Go</a>"
        if way == "frame":
            site.pages["/"] += f"<iframe src={other.origin}>"
        site.pages["/away"] = Reply(status=302, headers={"location": other.origin})
        records = run(chat, site, *says("here", act("click", {"role": "link"})))
        assert other.calls == []
        assert f"{other.origin} was blocked" in "".join(result.text for result in records.script.results)


def test_the_first_heading_is_not_taken_for_the_only_one(chat, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    calls = step("s1", OPEN, bind(1, "h"), capture("h", "text", {"role": "heading"}))
    again = [capture("h", "text", {"role": "heading", "within": "main"}), FINISH]
    records = run(chat, site, [claim('The heading is "Welcome"', "Welcome")], calls, again)
    assert ("2 elements match" in records.refusals[0], records.statuses) == (True, ["PASS"])
    assert [attempt["state"] for attempt in records.results["instances"][0]["steps"][0]["captures"]] == [
        "failed",
        "observed",
    ]


def test_a_page_that_never_rests_can_still_be_tested(chat, site, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    busy = (
        "<p id=out>ok</p><i id=t></i><script>fetch('/poll'); setInterval(() => (t.innerText = Date.now()), 10)</script>"
    )
    site.pages |= {"/": busy, "/poll": Reply(is_held=True)}
    assert passes(run(chat, site, *says("ok")))


def test_a_huge_page_is_capped_and_can_be_searched_and_pictured(dsh, chat, site):
    site.pages["/"] = "".join(f"<p><a href=#>Product {n}</a>" for n in range(5000)) + "<p id=out>end"
    checks, (first, opening, *rest) = says("end")
    looks = [Call("test_page", args) for args in ({"search": "product 4321"}, {"part": 2}, {"screenshot": True})]
    records = run(chat, site, checks, [first, opening, *looks], rest)
    _, _, view, found, second, _ = (result.text for result in records.script.results[:6])
    assert passes(records)
    assert (len(view) < 6500, "Part 1 of" in view, "Part 2 of" in second) == (True, True, True)
    assert found.splitlines()[1].endswith('link "Product 4321"')
    assert '"type": "image"' in json.dumps(records.script.last_request)


def test_only_changes_are_shown_after_the_first_look(chat, site):
    site.pages["/"] = FORM
    records = run(chat, site, *says("hovered", act("hover", button("Tip"))))
    assert [line.split(maxsplit=1)[1] for line in records.script.results[3].text.splitlines()[1:]] == [
        'paragraph "hovered"'
    ]


def test_a_value_of_several_lines_is_typed_whole(dsh, chat, site):
    site.pages["/"] = "<textarea></textarea>"
    (chat.workspace / "d.csv").write_text('note\n"first\nsecond"\n')
    dsh.reply, box = True, {"role": "textbox"}
    records = start(
        chat,
        f"/test-data d.csv At {site.origin} type ${{note}}. The box is ${{note}}",
        submit(case("c1", planned("Type ${note}", claim("The box is ${note}", "${note}")))),
        [define("s1"), OPEN, act("type", box, text="first")],
        [act("type", box, text="first\nsecond"), bind(1, "box"), capture("box", "value", box), FINISH],
    )
    assert ("only the first line" in records.refusals[0], records.statuses) == (True, ["PASS"])
