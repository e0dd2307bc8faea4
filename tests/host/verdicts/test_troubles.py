"""What the model is told of a page, and what a run keeps of it."""

import io
import json

import pytest
from PIL import Image

from handrail.rehearsal.testing import FINISH, act, bind, case, claim, give_up, planned, read, request, submit
from tests.host.verdicts.scenes import GO, on_go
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
