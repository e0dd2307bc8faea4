"""Values, secrets and markup on their way through a run on the real host."""

import base64
import json
from urllib.parse import parse_qs, quote

import pytest
from markdown_it import MarkdownIt

from handrail.rehearsal.testing import act, bind, capture, case, claim, define, planned, request, step, submit
from tests.host.page_case import OPEN, OUT, passes, run, says
from tests.host.runs import AT_ONCE, start
from tests.site import Reply, Site

pytestmark = pytest.mark.usefixtures("run_settings")


PASSWORD = 'Zq7&w0rd"+/密'


@pytest.fixture
def chat(dsh):
    dsh.model.requests.clear()
    return dsh.chat()


def test_values_pass_from_step_to_step_and_stay_values(chat, site):
    site.pages |= {
        "POST /login": Reply({"token": "t0k3n-of-the-day", "name": "a/../b?c", "id": 7}, headers={"set-cookie": "s=1"})
    }
    site.pages |= {"/users/a%2F..%2Fb%3Fc": {"id": 7}, "POST /echo": {}}
    body = {"id": "${s1.in.body.id}", "label": "no. ${s1.in.body.id}"}
    records = start(
        chat,
        f"/test Sign in at {site.origin}. The user's id is the same as at sign-in.",
        submit(
            case(
                "c1",
                planned("Sign in"),
                planned("Get the user", claim("id is the same as at sign-in", comparedWith="the id at sign-in")),
            )
        ),
        step("s1", request("in", "/login", "POST", form={"user": "tester"})),
        step(
            "s2",
            bind(1, "user.body.id", expected_from="s1.in.body.id"),
            request("user", "/users/${s1.in.body.name}", auth={"token": "${s1.in.body.token}"}),
            request("echo", "/echo", "POST", json_body=body, cookies="earlier"),
        ),
    )
    login, user, echo = site.received
    assert passes(records)
    assert (login.body, user.headers["authorization"]) == ("user=tester", "Bearer t0k3n-of-the-day")
    assert (json.loads(echo.body), echo.headers["cookie"]) == ({"id": 7, "label": "no. 7"}, "s=1")
    assert "cookie" not in user.headers
    assert "t0k3n" not in records.text() + json.dumps(list(chat.dsh.model.requests))


def test_a_request_can_use_the_browsers_cookies(chat, site):
    site.pages["/"] = Reply("<p>Hi", headers={"set-cookie": "session=0123456789abcdef0123"})
    calls = step("s1", OPEN, bind(1, "r.status"), request("r", "/item", cookies="browser"))
    records = run(chat, site, [claim("The status is 200", 200)], calls)
    assert (passes(records), site.received[-1].headers["cookie"]) == (True, "session=0123456789abcdef0123")
    assert "0123456789abcdef" not in records.text()


@pytest.mark.parametrize("given", ["in the task", "in a column"])
def test_a_password_reaches_the_application_and_nothing_else(dsh, chat, site, given):
    def echo(received):
        password = parse_qs(received.body)["p"][0]
        forms = [
            password,
            quote(password),
            json.dumps(password),
            base64.b64encode(f"tester:{password}".encode()).decode(),
        ]
        lines = "".join(f"<p>{'x' * 152}{form}</p><p>{form}</p>" for form in forms).replace("&", "&amp;")
        return f"{lines}<p id=out>{password.replace('&', '&amp;')}</p><script>console.log({forms[2]})</script>"

    site.pages |= {"/": "<form method=post action=/in><input type=password name=p></form>", "/in": echo}
    (chat.workspace / "d.csv").write_text(f'Password\n"{PASSWORD.replace(chr(34), chr(34) * 2)}"\n', encoding="utf-8")
    written = f"`{PASSWORD}`" if given == "in the task" else "${password}"
    secret, dsh.reply = "${secret:1}", True
    task = f"At {site.origin} sign in with the password {written}. The page then shows {written}."
    box, check = {"css": "input"}, claim("The page then shows", secret)
    records = start(
        chat,
        f"/test-plan {task}" if given == "in the task" else f"/test-data d.csv {task}",
        submit(case("c1", planned(f"Sign in with {secret}", check))),
        step(
            "s1",
            OPEN,
            act("type", box, text=secret),
            act("key", box, key="Enter"),
            bind(1, "out"),
            capture("out", "text", OUT),
            request("r", "/item?password=" + secret, auth={"user": "tester", "password": secret}),
        ),
    )
    assert passes(records)
    assert parse_qs(site.received[1].body) == {"p": [PASSWORD]}
    everything = (
        records.text()
        + json.dumps(list(dsh.model.requests), ensure_ascii=False)
        + chat.history
        + "".join(dsh.questions)
        + dsh.log
    )
    middle = base64.b64encode(f"tester:{PASSWORD}".encode()).decode()[10:18]
    assert [form for form in ("Zq7&", "Zq7%26", "w0rd", middle) if form in everything] == []


def test_a_secret_goes_only_to_its_own_site(chat, site):
    with Site() as other:
        task = f'See {other.origin}. Sign in at {site.origin} with the password "hunter22". The status is 200.'
        attempts = [
            request("r", f"{other.origin}/item", headers={"x-key": "${secret:1}"}),
            request("r", f"{site.origin}/item", headers={"x-key": "${secret:DEEPSEEK_API_KEY}"}),
            request("r", "/item", headers={"x-key": "a\r\nx-admin: 1"}),
        ]
        other.pages["/"] = "<input type=password>"
        typing = [act("navigate", url=other.origin), act("type", {"css": "input"}, text="${secret:1}")]
        plan = submit(case("c1", planned("Sign in with ${secret:1}", claim("The status is 200", 200))))
        records = start(chat, f"/test {task}", plan, define("s1"), *attempts, typing)
        for words, refusal in zip(
            ("may not be sent", "names no secret", "line break", "may not be sent"), records.refusals, strict=True
        ):
            assert words in refusal
        assert (site.calls, other.calls) == ([], ["GET /"])


def test_a_password_field_is_masked_even_if_nobody_called_it_a_secret(chat, site):
    site.pages["/"] = "<input type=password value=saved-by-the-browser><input type=password id=pin><p id=out>ok"
    records = run(chat, site, *says("ok", act("type", {"css": "#pin"}, text="q7z")))
    views = "".join(result.text for result in records.script.results)
    assert passes(records)
    assert [word for word in ("saved-by", "q7z") if word in views + (records.folder / "events.jsonl").read_text()] == []


def test_markup_stays_text_in_the_review_and_the_report(dsh, chat, site, page, run_settings):
    run_settings(checkSeconds=AT_ONCE)
    markup = "<img src=x onerror=document.title='hacked'></script>**b**|"
    site.pages["/"] = f"<p id=out>{markup.replace('<', '&lt;')}!</p>"
    (chat.workspace / "d.csv").write_text(f"name\n{markup}\n")
    dsh.reply = True
    records = start(
        chat,
        f"/test-data d.csv At {site.origin} the output is ${{name}}",
        submit(case("c1", planned("Look for ${name}", claim("The output is ${name}", "${name}")))),
        step("s1", OPEN, bind(1, "out"), capture("out", "text", OUT)),
    )
    assert records.statuses == ["FAIL"]
    rendered = MarkdownIt("gfm-like", {"linkify": False}).render(dsh.questions[0])
    assert ("<img" in rendered, "<strong>" in rendered) == (False, False)
    page.goto((records.folder / "report.html").as_uri())
    assert markup in page.locator("body").inner_text()
    assert page.title() != "hacked"
    assert page.locator("img[src=x]").count() == 0
