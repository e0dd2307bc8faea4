"""What the model is told of a page, and what a run keeps of it."""

import io
import json

import pytest
from PIL import Image

from handrail.rehearsal.testing import FINISH, act, bind, case, claim, give_up, planned, read, request, submit
from tests.host.runs import ref
from tests.host.verdicts.scenes import GO, on_go
from tests.host.verdicts.test_meanings import exported_passes
from tests.site import Reply, Site

READY = claim('It says "Ready"', "Ready", "shown")


def run(project, site, page, check, *replies, task=""):
    site.pages["/"] = page
    project.write(f"At {site.origin}: {task} {check}")
    records = project.say(submit(case("c1", planned(task or "Look", check), opens="/")), *replies)
    return records, [result.text for result in records.script.results]


def test_the_model_is_shown_the_first_page_and_all_that_a_click_brings(project, site):
    options = "".join(f"<option>Land {n}" for n in range(200))
    page = on_go(
        "fetch('/state?key=1'); confirm('Sure?'); bar.hidden = false; setTimeout(() => (box.hidden = false), 400)",
        f"<nav id=bar hidden style='position: fixed; right: 0'>Home</nav><select>{options}</select>"
        "<button><i class='fa fa-trash'></i></button><p id=box hidden>Ready</p>",
    )
    site.pages["/state"] = Reply(status=500)
    records, (opened, clicked, *_) = run(project, site, page, READY, [GO, read(1), FINISH])
    assert (records.refusals, records.statuses) == ([], ["PASS"])
    assert ('(icon "fa-trash")' in opened, "185 more options" in opened, "Land 99" in opened) == (True, True, False)
    assert ('"Ready"' in clicked, "GET /state, got the status 500" in clicked, "notice" in clicked) == (
        True,
        True,
        False,
    )
    outcome = records.results["instances"][0]["steps"][0]["operations"][1]["outcome"]
    assert outcome == "A dialog (confirm) was dismissed. It said: Sure?"


def test_the_model_is_told_of_a_new_order(project, site):
    page = on_go("list.append(list.firstChild)", "<p>Ready</p><ul id=list><li>Tea<li>Rice</ul>")
    _, (_, clicked, *_) = run(project, site, page, READY, [GO, read(1), FINISH])
    assert [line.split()[-1] for line in clicked.splitlines()] == ["order:", '"Rice"', '"Tea"']


def test_the_model_is_told_of_whole_rows_and_takes_no_calendar_for_a_notice(project, site):
    page = on_go(
        "[ann.innerText, bo.innerText] = ['Bo', 'Ann']; days.hidden = ask.hidden = false",
        f"<table><tr><td id=ann>Ann<td>Up<tr><td id=bo>Bo<td>Up</table>{'<p>Ready' * 20}"
        "<div id=days role=tooltip hidden><table><tr><td>May</table></div><div id=ask role=dialog hidden>Sure?</div>",
    )
    _, (_, clicked, *_) = run(project, site, page, READY, [GO, read(1), FINISH])
    assert (clicked.count('cell "Up"'), "Sure?" in clicked, "notice" in clicked) == (2, True, False)


def test_a_hidden_box_is_ticked_and_a_cell_is_searched_under_its_header(dsh, project, site):
    box = "<input type=checkbox style='width: 0; height: 0' onchange='paid.innerHTML = `<b>yes</b>`'>"
    page = f"<div onclick='event.target === this && firstChild.click()' style='height: 20px'>{box}</div>"
    page += "<table><tr><th>Name<th>Paid<th>Sent<tr><td>Ann<td>no<td>no<tr><td>Bo<td id=paid>no<td>no</table>"
    records, _ = run(
        project,
        site,
        page,
        claim('Bo is paid: "yes"', "yes", "shown"),
        lambda: act("check", ref(dsh.model, "checkbox")),
        lambda: [read(1, {"text": "yes", "within": ref(dsh.model, 'cell "yes')["ref"]}), FINISH],
    )
    assert (records.refusals, records.statuses) == ([], ["PASS"])
    site.pages["/"] = page.replace("<th>Paid<th>Sent", "<th>Sent<th>Paid")
    assert project.replay() == ["FAIL"]


def test_a_message_that_names_a_removed_item_is_not_taken_for_it(project, site):
    page = on_go("list.remove(); said.innerText = 'Tea was deleted'", "<p id=said></p><ul id=list><li>Tea</ul>")
    gone, in_the_list = claim('"Tea" is removed', "Tea", "gone"), read(1, {"role": "listitem"})
    records, _ = run(project, site, page, gone, [GO, read(1)], [in_the_list, FINISH])
    assert (["may repeat it" in refusal for refusal in records.refusals], records.statuses) == ([True], ["PASS"])


def test_a_replay_looks_for_an_earlier_item_where_the_case_does_not_come_by(project, site, size):
    items, works = [], True

    def shelf(asked):
        items.extend([asked.body.removeprefix("name=")] if asked.body and works else [])
        return f"<ul>{''.join(f'<li>{item}' for item in items)}</ul>"

    site.pages["/shelf"] = shelf
    page = "<form method=post action=/shelf><input name=name><button>Go</button></form>"
    calls = [act("type", {"role": "textbox"}, text="Tea"), GO, read(1), FINISH]
    run(project, site, page, claim('"Tea" is listed', "Tea", "shown", added=True), calls)
    assert project.replay() == ["PASS"]
    works = False
    assert project.replay() == ["INCONCLUSIVE"]
    if size(False, True):
        assert exported_passes(project) == [False]


def test_a_case_is_opened_after_its_sign_in_and_that_page_is_new(project, site, size):
    site.pages["/"] = on_go("", "<h1>Shop</h1>")
    project.write(f"Signed in as ann, open {site.origin}. It displays normally.")
    shows = planned("Open it", claim("It displays normally", None, "inferred"))
    records = project.record(
        submit(case("c1", shows, setup=[planned("Sign in") | {"signIn": "ann"}], opens="/")),
        [act("navigate", url="/"), GO, FINISH],
        [read(1, evidence={"expected": "Shop"}), FINISH],
    )
    assert ["has opened" in result.text for result in records.script.results[:4]] == [False, False, False, True]
    if size(False, True):
        assert (project.replay(), exported_passes(project)) == (["PASS"], [True])


def test_the_second_reader_is_told_the_row_and_sees_placeholders(dsh, project, site):
    questions, agreeing = [], dsh.model.reader
    dsh.model.reader = lambda question: questions.append(question) or agreeing(question)
    page = "<input id=box><p id=out><ul onclick='out.innerText = box.value'>"
    page += "<li>Ann <button>Edit</button><li>Bo <button>Edit</button>"
    typing, edit = act("type", {"role": "textbox"}, text="${unique}"), act("click", {"role": "button", "index": 1})
    records, _ = run(project, site, page, claim("It is shown", "${unique}", "shown"), [typing, edit, read(1), FINISH])
    assert records.statuses == ["PASS"]
    (step,) = questions[-1]["steps"]
    assert step["done"][-1]["next_to"] == "Bo Edit"
    assert step["checks"][0]["read"]["what"] == 'whether the page shows the text "${unique}" anywhere'


def test_a_refusal_may_come_with_an_error_status(project, site):
    site.pages["POST /"] = Reply("<p>No entry</p>", 403)
    evidence = read(1, evidence={"expected": "No entry"})
    check = claim("Access is refused", None, "inferred_unchanged")
    records, _ = run(project, site, "<form method=post><button>Go</button></form>", check, [GO, evidence, FINISH])
    assert (records.refusals, records.statuses) == ([], ["PASS"])


def test_a_redirect_back_to_the_same_page_is_evidence(project, site):
    site.pages["/admin"] = Reply(status=302, headers={"Location": "/"})
    evidence = read(1, kind="url", path_only=True, evidence={"comparator": "eq", "expected": "/"})
    check, opening = claim("It leads to the home page", None, "inferred"), act("navigate", url="/admin")
    page = "<button>Go</button>"
    records, _ = run(project, site, page, check, [GO, act("reload"), opening, evidence, FINISH])
    assert (records.refusals, records.statuses) == ([], ["PASS"])
    site.pages["/admin"] = "<h1>Users</h1>"
    assert project.replay() == ["FAIL"]


def test_an_icon_of_a_font_is_named_and_can_be_clicked_under_its_ripple(project, site):
    ripple = "<div style='position: absolute; inset: 0' onclick=\"out.innerText = 'Ready'\"></div>"
    page = "<div><div><i class=fa-lock>&#xf023;</i></div><h2>Tents</h2></div>"
    page += f"<div style='position: relative'><i id=box>☐</i>{ripple}</div><p id=out>"
    records, (opened, *_) = run(project, site, page, READY, [act("click", {"css": "#box"}), read(1), FINISH])
    assert ('(icon "fa-lock")' in opened, records.refusals, records.statuses) == (True, [], ["PASS"])


def test_a_password_that_the_case_does_not_mark_is_in_no_file_or_picture(project, site):
    page = "<input type=password oninput='echo.innerText = value'><p>Ready</p>"
    page += "<p id=echo style='position: fixed; inset: 0; top: 50%'>"
    typing = act("type", {"css": "input"}, text="letmein")
    records, _ = run(project, site, page, READY, [typing, read(1), FINISH], task="Sign in as ann / letmein.")
    assert records.statuses == ["PASS"]
    assert "letmein" not in records.text() + project.file.read_text(encoding="utf-8")
    (picture,) = records.folder.glob("evidence/*.jpg")
    red, green, blue = Image.open(io.BytesIO(picture.read_bytes())).getpixel((640, 600))
    assert min(red, blue) > 200 > green


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_token_goes_only_to_the_site_that_gave_it(project, site, run_settings, is_listed):
    with Site() as other:
        run_settings(secretOrigins={"token": [other.origin]} if is_listed else {})
        site.pages["/login"], check = {"token": "t0ken-of-the-shop"}, claim("The status is 200", 200)
        project.write(f"Get a token at {site.origin}, and then {other.origin}/item. {check}")
        onward = request("r", f"{other.origin}/item", auth={"token": "${s1.first.body.token}"})
        calls = [request("first", "/login"), bind(1, "r.status"), onward, FINISH]
        records = project.say(submit(case("c1", planned("Get", check))), calls, give_up())
        assert records.statuses == ["PASS" if is_listed else "ERROR"]
        assert ("t0ken" in json.dumps([asked.headers for asked in other.received])) == is_listed


@pytest.mark.long
def test_a_frozen_page_is_closed(project, site):
    records, _ = run(project, site, on_go("setTimeout(() => { for (;;); })"), READY, [GO, read(1)], give_up())
    assert (records.statuses, "has not responded" in records.refusals[0]) == (["ERROR"], True)
