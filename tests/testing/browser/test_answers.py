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
    ("kind", "is_checked", "when_new"), [("enabled", True, 0), ("count", False, 0), ("visible", True, 500)]
)
def test_one_items_failure_casts_doubt_only_on_what_it_could_explain(kind, is_checked, when_new):
    requests, excuse = [("GET", ITEM, 500), ("GET", OTHER, 200)], excuse_for(kind, is_checked=is_checked)
    assert answered(*requests).error(excuse) == when_new
    assert answered(*requests, before=requests).error(excuse) == 0


@pytest.mark.parametrize("failed", [("DELETE", ITEM, 500), ("GET", "http://app/hosts", 500), ("GET", OTHER, 500)])
def test_no_other_failure_is_excused(failed):
    assert answered(failed, ("GET", OTHER, 200), before=[failed]).error("item") == 500
