"""An exported test comes out as its replay does."""

import re
import subprocess
import sys

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, planned, request, step
from tests.host.runs import AT_ONCE, plain_pytest
from tests.site import Reply
from tests.testing.replay.rig import Workspace
from tests.waiting import TIMEOUT

ALERT, QUIET = "<button onclick=\"alert('Saved')\">{}</button>", "<button>{}</button>"

# The check and its calls; a page that passes; what the page then becomes; and whether that passes too.
CASES = {
    "part of a word": (
        'There is no "Edit" button',
        [bind(1, "it", False), capture("it", "visible", {"role": "button", "name": "Edit"})],
        "<button>Pay</button>",
        "<button>Credit card</button>",
        True,
    ),
    "a line break": (
        'There is no text "Access denied"',
        [bind(1, "it", False), capture("it", "visible", {"text": "Access denied"})],
        "<p>Hello",
        "<p>Access\n  denied",
        False,
    ),
    "a slow answer": (
        'There is no text "Refused"',
        [act("click", {"text": "Go"}), bind(1, "it", False), capture("it", "visible", {"text": "Refused"})],
        "<button>Go</button>",
        "<button onclick=\"fetch('/slow').then(() => document.body.append('Refused'))\">Go</button>",
        False,
    ),
    "a lost container": (
        'There is no text "Overdue"',
        [bind(1, "it", False), capture("it", "visible", {"text": "Overdue", "within": "#bills"})],
        "<p id=bills>Paid",
        "<p>Overdue",
        False,
    ),
    "an earlier dialog": (
        'The dialog says "Saved"',
        [act("click", {"text": "One"}), act("click", {"text": "Two"}), bind(1, "it", "Saved"), capture("it", "dialog")],
        QUIET.format("One") + ALERT.format("Two"),
        ALERT.format("One") + QUIET.format("Two"),
        False,
    ),
    "a failing side request": (
        'The heading is "Tea"',
        [act("click", {"text": "Go"}), bind(1, "it", "Tea"), capture("it", "text", {"role": "h1"})],
        "<h1>Tea</h1><button>Go</button>",
        "<h1>Tea</h1><button>Go</button><script>fetch('/broken')</script>",
        True,
    ),
    "an address that downloads": (
        'The download is "receipt"',
        [act("navigate", url="/file"), bind(1, "it.text", "receipt"), capture("it", "download")],
        "",
        "",
        True,
    ),
}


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
        [case("c1", planned("Create it", "The status is 200"), cleanup=[planned("Delete it")])],
        step("s1", bind(1, "r.status", 200), request("r", "/repos", "POST")),
        step("z1", request("d", "/repos/demo", "DELETE")),
    )
    site.pages["/repos"], site.received[:] = Reply({}, status), []
    assert (workspace.suite().run().passed, site.calls) == (False, calls)
    site.received.clear()
    with pytest.raises(AssertionError, match="The status is 200"):
        workspace.run_exported()
    assert site.calls == calls


@pytest.mark.parametrize(
    ("check", "binding", "good", "bad", "row"),
    [
        ("It contains ${n}", bind(1, "r.body.it", 5, "contains"), "up 5", "up -5", "5"),
        ("It is not ${n}", bind(1, "r.body.it", 0, "neq"), "10 items", "0 items", "0"),
        ("It is ${n}", bind(1, "r.body.it", "007"), 7, 70, "007"),
        ("It is at least ${n}", bind(1, "r.body.it", "1,200", "gte"), 1200, 1199, '"1,200"'),
        (
            "It is between ${n} and 0.7, give or take 0.1",
            bind(1, "r.body.it", [0.5, 0.7], "range", unit="none", tolerance=0.1),
            0.8,
            0.81,
            "0.5",
        ),
    ],
)
def test_numbers_are_read_as_in_a_replay(tmp_path, site, check, binding, good, bad, row):
    site.pages["/item"] = {"it": good}
    workspace = Workspace(tmp_path, f"GET {site.origin}/item. {check}.", f"n\n{row}\n")
    workspace.record([case("c1", planned("Get it", check))], step("s1", binding, request("r", "/item")))
    workspace.run_exported({"n": row.strip('"')})
    site.pages["/item"] = {"it": bad}
    with pytest.raises(AssertionError, match="It "):
        workspace.run_exported({"n": row.strip('"')})


def test_the_module_names_nothing_that_it_lacks(workspace):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821,F811,E402", "-"]
    done = subprocess.run(command, input=workspace.suite().export(), capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout
