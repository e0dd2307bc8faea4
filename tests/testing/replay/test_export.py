"""An exported test comes out as its replay does."""

import re
import subprocess
import sys

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, request, step
from tests.host.runs import AT_ONCE, plain_pytest
from tests.site import Reply
from tests.testing.replay.rig import Workspace
from tests.waiting import TIMEOUT

ALERT, QUIET = "<button onclick=\"alert('Saved')\">{}</button>", "<button>{}</button>"

# The check and its calls; a page that passes; what the page then becomes; and whether that passes too.
CASES = {
    "part of a word": (
        claim('There is no "Edit" button', "Edit", "absent"),
        [bind(1, "it"), capture("it", "visible", {"role": "button", "name": "Edit"})],
        "<button>Pay</button>",
        "<button>Credit card</button>",
        True,
    ),
    "a line break": (
        claim('There is no text "Access denied"', "Access denied", "absent"),
        [bind(1, "it"), capture("it", "visible", {"text": "Access denied"})],
        "<p>Hello",
        "<p>Access\n  denied",
        False,
    ),
    "a slow answer": (
        claim('There is no text "Refused"', "Refused", "absent"),
        [act("click", {"text": "Go"}), bind(1, "it"), capture("it", "visible", {"text": "Refused"})],
        "<button>Go</button>",
        "<button onclick=\"fetch('/slow').then(() => document.body.append('Refused'))\">Go</button>",
        False,
    ),
    "a lost container": (
        claim('There is no text "Overdue"', "Overdue", "absent"),
        [bind(1, "it"), capture("it", "visible", {"text": "Overdue", "within": "#bills"})],
        "<p id=bills>Paid",
        "<p>Overdue",
        False,
    ),
    "an earlier dialog": (
        claim('The dialog says "Saved"', "Saved"),
        [act("click", {"text": "One"}), act("click", {"text": "Two"}), bind(1, "it"), capture("it", "dialog")],
        QUIET.format("One") + ALERT.format("Two"),
        ALERT.format("One") + QUIET.format("Two"),
        False,
    ),
    "a failing side request": (
        claim('The heading is "Tea"', "Tea"),
        [act("click", {"text": "Go"}), bind(1, "it"), capture("it", "text", {"role": "h1"})],
        "<h1>Tea</h1><button>Go</button>",
        "<h1>Tea</h1><button>Go</button><script>fetch('/broken')</script>",
        True,
    ),
    "an address that downloads": (
        claim('The download is "receipt"', "receipt"),
        [act("navigate", url="/file"), bind(1, "it.text"), capture("it", "download")],
        "",
        "",
        True,
    ),
}


@pytest.mark.long
@pytest.mark.heavy
def test_a_changed_page_gives_both_the_same_verdict(tmp_path, site):
    checks, calls, healthy, changed, passes = zip(*CASES.values(), strict=True)
    paths = [f"/{letter}" for letter in "abcdefg"]
    site.pages |= dict(zip(paths, healthy, strict=True))
    site.pages |= {"/broken": Reply(status=500), "/slow": Reply(delay=2.5)}
    site.pages["/file"] = Reply("receipt", headers={"content-disposition": "attachment"})
    tasks = (f"Open {site.origin}{path}. {check}." for path, check in zip(paths, checks, strict=True))
    workspace = Workspace(tmp_path, "\n".join(tasks)).record(
        [case(f"c{n}", planned("Open it", check)) for n, check in enumerate(checks, 1)],
        *(step("s1", act("navigate", url=path), *own) for path, own in zip(paths, calls, strict=True)),
    )
    site.pages |= dict(zip(paths, changed, strict=True))
    for should_pass, seconds in ((True, TIMEOUT), (False, AT_ONCE)):
        workspace.configure(checkSeconds=seconds)
        chosen = {f"c{n}": name for n, name in enumerate(CASES, 1) if passes[n - 1] == should_pass}
        suite, wanted = workspace.suite(only=list(chosen)), dict.fromkeys(chosen.values(), should_pass)
        replayed = [instance.status == "PASS" for instance in suite.run(workers=3).instances()]
        (tmp_path / "test_it.py").write_text(suite.export(), encoding="utf-8")
        said = plain_pytest(tmp_path, "-vv").stdout
        exported = [verdict == "PASSED" for verdict in re.findall(r"^test_it.py::\w+ (\w+)", said, re.MULTILINE)]
        assert dict(zip(wanted, replayed, strict=True)) == wanted
        assert dict(zip(wanted, exported, strict=True)) == wanted


@pytest.mark.parametrize(("status", "calls"), [(409, ["POST /repos"]), (500, ["POST /repos", "DELETE /repos/demo"])])
def test_neither_cleans_up_what_the_application_refused_to_make(tmp_path, site, status, calls):
    site.pages |= {"/repos": {}, "/repos/demo": {}}
    workspace = Workspace(tmp_path, f"Create demo at {site.origin}. The status is 200. Then delete it.").record(
        [case("c1", planned("Create it", claim("The status is 200", 200)), cleanup=[planned("Delete it")])],
        step("s1", bind(1, "r.status"), request("r", "/repos", "POST")),
        step("z1", request("d", "/repos/demo", "DELETE")),
    )
    site.pages["/repos"], site.received[:] = Reply({}, status), []
    assert (workspace.suite().run().passed, site.calls) == (False, calls)
    site.received.clear()
    with pytest.raises(AssertionError, match="The status is 200"):
        workspace.run_exported()
    assert site.calls == calls


@pytest.mark.parametrize(
    ("check", "good", "bad", "row"),
    [
        (claim("It contains ${n}", "${n}", "contains"), "up 5", "up -5", "5"),
        (claim("It is not ${n}", "${n}", "neq", readAs="number"), "10 items", "0 items", "0"),
        (claim("It is ${n}", "${n}"), 7, 70, "007"),
        (claim("It is at least ${n}", "${n}", "gte"), 1200, 1199, '"1,200"'),
        (
            claim("It is between ${n} and 0.7, give or take 0.1", ["${n}", 0.7], "range", tolerance=0.1),
            0.8,
            0.81,
            "0.5",
        ),
        (claim("It is after ${n}", "${n}", "gt", readAs="date"), "Oct 1, 2024", "2024/9/4", "2024-09-30"),
        (claim("It is sorted, ${n}", "ascending", "sorted", readAs="text"), ["a2", "A10"], ["a10", "a2"], "x"),
    ],
)
def test_values_are_read_as_in_a_replay(tmp_path, site, check, good, bad, row):
    site.pages["/item"] = {"it": good}
    workspace = Workspace(tmp_path, f"GET {site.origin}/item. {check}.", f"n\n{row}\n")
    workspace.record([case("c1", planned("Get it", check))], step("s1", bind(1, "r.body.it"), request("r", "/item")))
    workspace.run_exported({"n": row.strip('"')})
    site.pages["/item"] = {"it": bad}
    with pytest.raises(AssertionError, match="It "):
        workspace.run_exported({"n": row.strip('"')})


def test_a_path_whose_query_holds_an_address_is_still_a_path(tmp_path, site):
    site.pages["/login"], check = {}, claim("The status is 200", 200)
    workspace = Workspace(tmp_path, f"Sign in at {site.origin}. {check}.")
    sending = request("r", "/login?next=http://shop.test/home")
    workspace.record([case("c1", planned("Sign in", check))], step("s1", bind(1, "r.status"), sending))
    site.received.clear()
    workspace.run_exported()
    assert len(site.received) == 1


def test_the_module_names_nothing_that_it_lacks(workspace):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821,F811,E402", "-"]
    done = subprocess.run(command, input=workspace.suite().export(), capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout
