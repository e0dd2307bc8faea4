import pytest

from handrail.testing.browser.shared.answers import Answers, excuse_for

ITEM, OTHER = "http://app/hosts/4/state", "http://app/hosts/1/state"


def answered(*requests, before=()):
    answers = Answers()
    for request in before:
        answers.note(*request)
    answers.forget()
    for request in requests:
        answers.note(*request)
    return answers


@pytest.mark.parametrize(
    ("kind", "comparators", "when_new", "when_old"),
    [
        ("enabled", ["eq"], 0, 0),
        ("count", [], 0, 0),
        ("visible", ["gone"], 500, 0),
        ("visible", ["absent"], 500, 500),
        ("texts", ["compared"], 500, 0),
        ("count", ["eq"], 500, 500),
    ],
)
def test_one_items_failure_casts_doubt_only_on_what_it_could_explain(kind, comparators, when_new, when_old):
    requests, excuse = [("GET", ITEM, 500), ("GET", OTHER, 200)], excuse_for(kind, comparators)
    assert answered(*requests).error(excuse) == when_new
    assert answered(*requests, before=requests).error(excuse) == when_old


@pytest.mark.parametrize("failed", [("DELETE", ITEM, 500), ("GET", "http://app/hosts", 500), ("GET", OTHER, 500)])
def test_no_other_failure_is_excused(failed):
    assert answered(failed, ("GET", OTHER, 200), before=[failed]).error("item") == 500
