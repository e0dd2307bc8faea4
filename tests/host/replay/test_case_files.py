"""A team's own files, recorded on the real host and then run by folder, by name and under pytest."""

import json
from pathlib import Path
from xml.etree import ElementTree

import openpyxl

from tests.host.harness import handrail
from tests.host.replay.project import get, getting
from tests.host.runs import pytest_in, start

STATUS = "The status is 200"


def test_a_folder_of_a_teams_files(dsh, project, site):
    site.pages |= {"/tea": {}, "/cup": {}, "/pot": {}}
    folder = project.folder / "suite"
    folder.mkdir()
    book = openpyxl.Workbook()
    book.active.append(["用例编号", "用例标题", "步骤", "预期", "关键词"])
    book.active.append(["TC-1", "Tea is sold", f"Get {site.origin}/tea", STATUS, "smoke"])
    book.active.append(["TC-2", "Cups, password: hunter22", f"Get {site.origin}/cup", STATUS])
    book.create_sheet("Totals").append(["Passed", 2])
    book.save(folder / "a.xlsx")
    (folder / "b.feature").write_text(
        f"Feature: F\n@smoke\nScenario: Pots\nWhen I get {site.origin}/pot\nThen {STATUS}"
    )
    dsh.reply = True
    assert (
        start(project.chat, "/test-run suite/a.xlsx", getting("c1", "c2"), get("/tea"), get("/cup")).statuses
        == ["PASS"] * 2
    )
    assert start(project.chat, "/test-run suite/b.feature", getting("c1"), get("/pot")).statuses == ["PASS"]

    def run(*args):
        site.received.clear()
        done = handrail("test", *args, "--strict", "--dsh-home", dsh.home, cwd=project.folder)
        return done, [received.path for received in site.received]

    done, paths = run("suite", "--tag", "smoke", "--json")
    assert (done.returncode, paths, 'left out: "Totals"' in done.stderr) == (0, ["/tea", "/pot"], True)
    results = json.loads(done.stdout)
    case, other = ElementTree.parse(Path(results["folder"], "junit.xml")).iter("testcase")
    assert (case.get("name"), case.find("properties/property").get("value")) == ("c1 TC-1 Tea is sold", "smoke")
    assert (other.get("file"), other.get("name")) == ("suite/b.feature", "c1 Pots")
    assert "TC-1 Tea is sold" in Path(results["report"]).read_text(encoding="utf-8")

    done, paths = run("suite/a.xlsx", "--only", "tc-2")
    assert (paths, "c2 PASS: TC-2 Cups" in done.stdout, "hunter22" in done.stdout) == (["/cup"], True, False)
    assert not any(b"hunter22" in file.read_bytes() for file in (project.folder / "artifacts").rglob("*.*"))

    listed = json.loads(run(".", "--title", "pots", "--list", "--json")[0].stdout)
    assert [(instance["file"], instance["id"]) for instance in listed["instances"]] == [("suite/b.feature", "c1")]
    assert [(case["title"], case["expectations"]) for case in listed["cases"]] == [("Pots", [STATUS])]
    done, paths = run("suite", "--tag", "smok")
    assert (done.returncode, paths) == (2, [])

    done = pytest_in(project.folder, "-p", "handrail.pytest_plugin", "-rA", "suite/a.xlsx::c2", "suite/b.feature")
    assert "PASSED suite/a.xlsx::c2[TC-2 Cups, password: ${secret:1}]" in done.stdout, done.stdout
    assert "PASSED suite/b.feature::c1[Pots]" in done.stdout
    assert "2 passed, 1 deselected" in pytest_in(project.folder, "-p", "handrail.pytest_plugin", "-k", "smoke").stdout

    del site.pages["/tea"]
    done, paths = run("suite")
    assert (done.returncode, "/pot" in paths) == (1, True)
    assert ("2 PASS, 1 FAIL" in done.stdout, "suite/b.feature::c1 PASS: Pots" in done.stdout) == (True, True)
