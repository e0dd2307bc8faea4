import pytest

from handrail.testing.report.actual_steps import heading, record_of
from tests.testing.report.samples import Recorder, mixed_run, single


@pytest.fixture
def records(tmp_path):
    return {instance.id: record_of(instance, "en") for instance in mixed_run(tmp_path).instances}


@pytest.fixture
def recorder(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.step("s1", "Do it")
    return recorder


def descriptions(recorder):
    return [row["description"] for row in record_of(single(recorder).instances[0], "en")["steps"]]


def test_rows_are_numbered_with_failures_and_checks_and_one_for_a_request(records):
    assert [(row["number"], row["step"], row.get("action"), row["state"]) for row in records["c1r1"]["steps"]] == [
        (1, "s1", "navigate", "succeeded"),
        (2, "s1", "type", "succeeded"),
        (3, "s1", "type", "succeeded"),
        (4, "s1", "click", "error"),
        (5, "s1", "click", "succeeded"),
        (6, "s2", "type", "succeeded"),
        (7, "s2", "click", "succeeded"),
        (8, "s2", None, "succeeded"),
        (9, "s3", "request", "succeeded"),
        (10, "s3", None, "succeeded"),
    ]


def test_set_up_clean_up_and_unsent_operations_are_apart(records):
    assert [row["input"]["method"] for row in records["c1r1"]["setup"] + records["c1r1"]["cleanup"]] == [
        "POST",
        "DELETE",
    ]
    assert [(row["number"], row["description"]) for row in records["c2r2"]["unsent"]] == [(None, "Search again")]
    assert [row["state"] for row in records["c2r2"]["steps"]] == ["unknown"]


def test_only_a_check_has_an_expectation(records):
    *_, click, check = records["c1r2"]["steps"]
    assert click["expectation"] == "to be supplied"
    assert (check["expectation"], check["result"], check["actual"]) == (
        "The heading is R&D plan",
        "FAIL",
        "R&amp;D plan",
    )


@pytest.mark.parametrize(
    ("instances", "rating"),
    [
        (["c1r2"], "COMPLETE"),
        (["c2r2"], "PARTIAL"),
        (["c2r3"], "NOT_RECORDED"),
        (["c1r1", "c2r3"], "COMPLETE"),
        (["c1r1", "c2r2"], "PARTIAL"),
        ([], "NOT_RECORDED"),
    ],
)
def test_the_rating_does_not_follow_the_verdict(tmp_path, records, instances, rating):
    export = heading(mixed_run(tmp_path), [records[id]["rating"] for id in instances])
    assert (export["version"], export["kind"], export["rating"]) == (1, "actual-steps", rating)


def test_a_check_bound_early_stands_where_its_value_was_read(recorder):
    recorder.check("Check", "s1.total", 1, 1)
    recorder.act("click", "Before")
    recorder.capture("total", "number", 1, "Read")
    recorder.act("click", "After")
    assert descriptions(recorder) == ["Before", "Check", "After"]


def test_a_check_of_an_older_value_stands_where_it_was_bound(recorder):
    recorder.capture("total", "number", 1, "Read")
    recorder.act("click", "Before")
    recorder.check("Check", "s1.total", 1, 1)
    recorder.act("click", "After")
    assert descriptions(recorder) == ["Before", "Check", "After"]


def test_one_call_may_carry_several_requests_and_their_checks(recorder):
    call = recorder.call("test_step")
    for name in ("one", "two"):
        recorder.check(f"Check {name}", f"s1.{name}.status", 200, 200, call=call)
        recorder.capture(name, "http", {"status": 200}, "Read", call)
        recorder.act("request", f"Request {name}", call=call)
    assert descriptions(recorder) == ["Request one", "Check one", "Request two", "Check two"]
