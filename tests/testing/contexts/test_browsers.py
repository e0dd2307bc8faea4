"""What real sites need, and what a failure leaves, on a real browser."""

import base64
import json
import os
import signal
import ssl
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from handrail.api import UserError
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step
from handrail.testing.contexts.mocks import fits
from handrail.testing.settings import RunSettings
from tests.host.runs import AT_ONCE, Records
from tests.site import Reply, Site
from tests.testing.replay.rig import Workspace
from tests.waiting import TIMEOUT

OPEN, STATUS = act("navigate", url="/"), claim("The status is 200", 200)
READ = bind(1, "it"), capture("it", "text", {"role": "h1"})


@pytest.fixture
def site():
    with Site() as shop:
        yield shop


def heading(text):
    return claim(f'The heading is "{text}"', text, subject="the heading")


def edit(workspace, change):
    stored = json.loads(workspace.file.read_bytes())
    change(stored["cases"])
    workspace.file.write_text(json.dumps(stored))


def certified(site, folder, name):
    """It is served with a certificate from an authority of its own, whose file is returned."""
    common = "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"
    signed = "-CA", f"{name}.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"
    for more in (
        ("-subj", f"/CN={name}", "-keyout", "ca.key", "-out", f"{name}.pem"),
        ("-subj", "/CN=site", "-keyout", "site.key", "-out", "site.pem", *signed),
    ):
        subprocess.run([*common, *more], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    site.server.socket = context.wrap_socket(site.server.socket, server_side=True, do_handshake_on_connect=False)
    site.origin = site.origin.replace("http", "https")
    return site


@pytest.mark.heavy
def test_a_certificate_and_a_password_count_only_at_their_own_origin(tmp_path, monkeypatch):
    basic = f"Basic {base64.b64encode(b'ann:Gate4word').decode()}"

    def guarded(asked):
        return (
            "<h1>In</h1>"
            if asked.headers.get("authorization") == basic
            else Reply("", 401, {"www-authenticate": "Basic"})
        )

    with certified(Site(), tmp_path, "ours") as ours, certified(Site(), tmp_path, "theirs") as theirs:
        ours.pages["/"], theirs.pages["/"] = guarded, "<h1>In</h1>"
        settings = {
            "certificates": {ours.origin: "ours.pem", theirs.origin: "any"},
            "httpCredentials": {ours.origin: {"username": "ann", "password": "${secret:GATE}"}},
        }
        cases = [f"Open {site.origin}. {check}." for site in (ours, theirs) for check in (heading("In"), STATUS)]
        workspace = Workspace(tmp_path, "\n".join(cases)).record(
            [
                case(f"c{number}", planned("Open", STATUS if number % 2 == 0 else heading("In")))
                for number in range(1, 5)
            ],
            *[step("s1", OPEN, *READ), step("s1", bind(1, "r.status"), request("r", "/"))] * 2,
            secrets={"GATE": "Gate4word"},
            **{name: getattr(RunSettings(**settings), name) for name in ("certificates", "http_credentials")},
        )
        assert not any("authorization" in asked.headers for asked in theirs.received)

        theirs.received.clear()
        monkeypatch.setenv("GATE", "Gate4word")
        workspace.configure(**settings | {"certificates": {ours.origin: "ours.pem", theirs.origin: "ours.pem"}})
        outcome = workspace.suite().run()
    assert ([instance.status for instance in outcome.instances()], theirs.calls) == (["PASS"] * 2 + ["ERROR"] * 2, [])
    assert f"The certificate of {theirs.origin} is not trusted" in outcome.summary
    assert "Gate4word" not in Records(outcome.folder).text()


@pytest.mark.heavy
def test_a_case_gets_the_device_size_and_replies_that_it_asks_for_but_no_other_browser(tmp_path, site):
    site.pages["/"] = """<meta name=viewport content="width=device-width"><body><script type=module>
        const { status } = await fetch('/item?all')
        const kind = navigator.userAgent.includes('iPhone') ? 'phone' : 'desk'
        document.body.innerHTML = `<h1>${kind} ${innerWidth} ${navigator.language} ${status}</h1>`</script>"""
    checks = [heading(text) for text in ("phone 390 de-DE 200", "desk 600 fr-FR 503", "desk 1000 fr-FR 200")]
    mock = {"quote": "The item is down", "url": "/item", "status": 503}
    workspace = Workspace(tmp_path, "\n".join(f"Open {site.origin}. The item is down. {check}." for check in checks))
    workspace.record(
        [
            case("c1", planned("Open", checks[0]), environment={"device": "iphone 13", "locale": "de-DE"}),
            case("c2", planned("Open", checks[1]) | {"viewport": "600x400", "mocks": [mock]}),
            case("c3", planned("Open", checks[2]), environment={"browser": "Chrome"}),
        ],
        *[step("s1", OPEN, *READ)] * 3,
        locale="fr-FR",
        viewport="1000x700",
    )
    assert site.calls.count("GET /item?all") == 2

    edit(workspace, lambda cases: cases[2].update(environment={"browser": "Firefox"}))
    usual = site.pages["/"]
    site.pages["/"] = usual.replace(
        "const { status } = await fetch('/item?all')", "const status = innerWidth > 500 ? 503 : 200"
    )
    phone, unmocked, other = workspace.suite(locale="fr-FR").run().instances()
    assert (phone.status, unmocked.status, other.status) == ("PASS", "INCONCLUSIVE", "BLOCKED")
    assert (phone.browser.startswith("Chrom"), "iphone 13" in phone.browser) == (True, True)
    assert "asks for Firefox" in other.issues[0].reason.en


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("/api/茶", True), ("*/茶", True), ("/api/茶?page=*", True), ("http://shop.test/api/*", True), ("/api", False)],
)
def test_a_mock_is_for_a_whole_path_or_address(pattern, expected):
    assert fits(pattern, "http://shop.test/api/%E8%8C%B6?page=2") == expected


@pytest.mark.heavy
def test_a_failure_leaves_its_page_and_a_pass_on_a_retry_is_flaky(tmp_path, site):
    site.pages["/"] = "<button>Buy</button><h1>128</h1>"
    workspace = Workspace(tmp_path, f"Open {site.origin} and buy. {heading('128')}.").record(
        [case("c1", planned("Buy", heading("128")))], step("s1", OPEN, act("click", {"text": "Buy"}), *READ)
    )
    noisy = "<button>Buy</button><h1>130</h1><img src=/lost><script>console.error('No price'); null.total</script>"
    pages = iter(["<p>Closed</p>", noisy, site.pages["/"]])
    site.pages["/"] = lambda _: next(pages)
    workspace.configure(checkSeconds=AT_ONCE)
    outcome = workspace.suite(retries=3).run()
    (instance,) = outcome.instances()
    assert (instance.status, outcome.exit_code, outcome.totals["PASS"]) == ("FLAKY", 0, 0)
    assert [attempt.status for attempt in instance.attempts] == ["ERROR", "FAIL"]
    errored, failed = (attempt.steps[0].diagnosis for attempt in instance.attempts)
    assert all((outcome.folder / one.screenshot.path).read_bytes().startswith(b"\xff\xd8") for one in (errored, failed))
    assert (failed.console[0], "null" in failed.console[1]) == ("No price", True)
    assert f"GET {site.origin}/lost → 404" in failed.requests
    message = ElementTree.parse(outcome.folder / "junit.xml").find(".//flakyFailure").get("message")
    assert message == 'The heading is "128": Expected: the heading = "128". Actual: "130".'


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["SIGHUP", pytest.param("SIGINT", marks=pytest.mark.long)])
def test_a_stop_on_a_frozen_page_leaves_a_report_and_no_quarantine(tmp_path, site, name):
    site.pages["/"] = "<button>Buy</button><h1>128</h1>"
    workspace = Workspace(tmp_path, f"Open {site.origin} and buy. {heading('128')}. Then tidy.").record(
        [case("c1", planned("Buy", heading("128")), cleanup=[planned("Tidy")])],
        step("s1", OPEN, act("click", {"text": "Buy"}), *READ),
        step("z1", request("r", "/item", "DELETE", cookies="browser")),
    )
    freezing = "const it = new XMLHttpRequest(); it.open('GET', '/freezing', false); it.send(); for (;;);"
    site.pages["/"], site.received[:] = f'<button onclick="{freezing}">Buy</button>', []
    workspace.configure(graceSeconds=5)
    command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--dsh-home", tmp_path]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as process:
        site.wait_for("GET /freezing")
        os.killpg(process.pid, getattr(signal, name))
        assert process.wait(TIMEOUT) == 3
    records = Records.latest(tmp_path)
    assert (records.statuses, records.results["complete"], site.calls[-1]) == (["CANCELLED"], True, "DELETE /item")
    assert not (tmp_path / "testing/quarantine.json").exists()


def test_a_file_that_the_case_names_is_uploaded_by_api(tmp_path, site):
    (tmp_path / "价目.csv").write_text("tea,3")
    sending = request("r", "/item", "POST", form={"kind": "prices"}, files={"list": "价目.csv"})
    workspace = Workspace(tmp_path, f"Upload 价目.csv to {site.origin}/item. {STATUS}.")
    workspace.record([case("c1", planned("Upload", STATUS))], step("s1", bind(1, "r.status"), sending))
    assert workspace.suite().run().passed
    with pytest.raises(UserError, match="an exported test cannot do"):
        workspace.suite().export()
    sent = site.received[-1]
    assert sent.headers["content-type"].startswith("multipart/form-data; boundary=")
    assert all(part in sent.body for part in ('name="list"; filename="价目.csv"', "tea,3", "prices"))

    edit(workspace, lambda cases: cases[0]["steps"][0]["moves"][1]["request"].update(files={"list": "cases.txt"}))
    assert ("does not name the file" in workspace.suite().run().summary, len(site.received)) == (True, 2)
