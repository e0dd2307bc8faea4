from typing import get_args
from xml.etree.ElementTree import fromstring

import pytest

from handrail.testing.report.writing import write_reports
from handrail.testing.store.results import Status
from tests.testing.report.samples import MARKUP, Recorder, mixed_run, run_saying, single


@pytest.fixture
def junit_xml(tmp_path):
    return lambda results: write_reports(results, tmp_path).with_name("junit.xml").read_bytes()


OUTCOMES = {"PASS": [], "FLAKY": [], "FAIL": ["failure"], "SKIPPED": ["skipped"]}


@pytest.mark.parametrize("status", get_args(Status))
def test_only_a_pass_looks_like_one(tmp_path, junit_xml, status):
    [case] = fromstring(junit_xml(single(Recorder(tmp_path), status=status))).iter("testcase")
    assert [child.tag for child in case if child.tag != "system-out"] == OUTCOMES.get(status, ["error"])


def test_totals_and_reasons(tmp_path, junit_xml):
    root = fromstring(junit_xml(mixed_run(tmp_path)))
    for element in (root, root.find("testsuite")):
        assert [element.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["6", "1", "2", "0"]
    failed = root.find(".//testcase[failure]")
    assert (failed.get("name"), failed.get("time")) == ("c1r2 Create an issue: R&D plan", "9.400")
    assert failed.find("failure").get("message") == 'Expected "R&D plan", but the heading is "R&amp;D plan".'
    assert 'actual "R&amp;D plan", expected eq "R&D plan"' in failed.findtext("system-out")


def test_an_incomplete_run_is_an_error_though_every_instance_passed(tmp_path, junit_xml):
    root = fromstring(junit_xml(single(Recorder(tmp_path), complete=False)))
    assert (root.get("errors"), root.find(".//error").get("type")) == ("1", "INCOMPLETE")


@pytest.mark.parametrize(
    ("text", "shown"),
    [(MARKUP + "]]>😀", MARKUP + "]]>😀"), ("a\x00\x1b\ud83d\uffff", r"a\u0000\u001b\ud83d\uffff")],
    ids=["markup", "forbidden"],
)
def test_any_text_is_well_formed(tmp_path, junit_xml, text, shown):
    assert fromstring(junit_xml(run_saying(tmp_path, text))).find(".//failure").get("message") == shown
