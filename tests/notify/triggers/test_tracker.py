import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.agent_control import Silence
from handrail.core.calls import Session
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    Failure,
    ModelRetried,
    Question,
    QuestionsOpened,
    RunFinished,
    StatusChanged,
    TurnEnded,
    TurnStarted,
)
from handrail.dsh.call_kinds import host_call
from handrail.notify.settings import NotifySettings
from handrail.notify.triggers.tracker import Tracker

ROOT, CHILD = Session("root", "/w", "root"), Session("child", "/w", "root")
SETTINGS = NotifySettings()


class Story:
    def __init__(self):
        self.now, self.notices, self.turns, self.moments = 100.0, [], 0, itertools.count(1)
        self.tracker = Tracker(lambda: SETTINGS, lambda: self.now, lambda session: False)

    def tell(self, *steps):
        """Each is an event or a number of seconds. Returns the categories that have been raised."""
        for step in steps:
            if isinstance(step, int | float):
                self.now += step
                self.notices += self.tracker.due()
            else:
                self.notices += self.tracker.hear(step)
        return [notice.category for notice in self.notices if not notice.suppressed]

    def begin(self, session=ROOT):
        self.turns += 1
        return StatusChanged(session, True, next(self.moments)), TurnStarted(session, self.turns)

    def end(self, session=ROOT, **how):
        return TurnEnded(session, turn=self.turns, **how), StatusChanged(session, False, next(self.moments))

    def turn(self, session=ROOT, **how):
        return *self.begin(session), *self.end(session, **how)


def approval(name):
    return ApprovalOpened(ROOT, name, host_call(name, "bash", {}, "/w", ROOT), "")


@pytest.mark.parametrize(
    ("how", "at_once", "later"),
    [
        ({}, [], ["complete"]),
        ({"kind": "blocked"}, [], ["stop:blocked"]),
        ({"kind": "max-tokens"}, [], ["stop:max-tokens"]),
        ({"kind": "interrupted"}, [], ["stop:interrupted"]),
        *(({"kind": "aborted", "cause": it}, [], ["stop:aborted"]) for it in ("hook", "disposed", "legacy")),
        *(({"kind": "aborted", "cause": it}, [], []) for it in ("user", "parent")),
        ({"kind": "error"}, ["error"], ["error"]),
    ],
)
def test_the_end_of_a_turn(how, at_once, later):
    story, delegated = Story(), Story()
    assert story.tell(*story.turn(**how), 4.9) == at_once
    assert story.tell(0.1, 3600) == later
    assert delegated.tell(*delegated.turn(CHILD, **how), 3600) == at_once


def test_a_clock_that_is_set_back_holds_up_no_notice():
    story = Story()
    assert story.tell(*story.turn(), approval("a"), -3600) == ["permission", "complete"]


@given(st.integers(0, 8), st.integers(0, 8))
def test_events_that_are_both_caught_up_on_and_heard_lose_no_notice(caught_up, first_heard):
    story = Story()
    events = *story.turn(kind="blocked"), *story.turn()
    assert story.tell(*events[:caught_up], *events[min(first_heard, caught_up) :], 5) == ["complete"]
    assert {notice.category for notice in story.notices if notice.suppressed} == {"stop:blocked"}


def test_idleness_with_no_turn_is_silent():
    assert Story().tell(StatusChanged(ROOT, True, 1), StatusChanged(ROOT, False, 2), 60) == []


def test_complete_waits_for_children_and_then_for_the_parent_to_wake():
    story = Story()
    assert story.tell(*story.begin(CHILD), *story.turn(), 600, 4, *story.end(CHILD), 4.9) == []
    assert story.tell(0.1) == ["complete"]


def test_the_grace_is_each_requests_own():
    story = Story()
    assert story.tell(approval("a"), 0.3, approval("b"), approval("c"), 0.19) == []
    assert story.tell(ApprovalClosed(ROOT, "c", "approved"), 0.02) == ["permission"]
    assert story.tell(0.3, ApprovalClosed(ROOT, "a", "approved"), approval("b"), 60) == ["permission"] * 2


def test_questions_with_no_text_are_silent():
    assert Story().tell(QuestionsOpened(ROOT, "q", (Question("q", " "),)), 1) == []


def test_an_unbounded_retry_has_no_limit_to_show():
    (notice,) = Story().tracker.hear(ModelRetried(ROOT, 1, "r", 7, None, 1.26, "p", "always", Failure()))
    assert (notice.values["maxRetriesLabel"], notice.values["delaySec"]) == ("", "1.3")


def test_a_stall_repeats_hourly_and_a_new_one_is_told_afresh():
    def keys(since, *minutes):
        return [notice.key for it in minutes for notice in Story().tracker.stalls([Silence(ROOT, since, it * 60)])]

    assert keys(1, 9.9) == []
    assert len(set(keys(1, 10, 11, 69))) == 1
    assert len({*keys(1, 10, 70), *keys(2, 10)}) == 3


def test_leaving_tells_what_was_pending_and_each_turn_that_it_cuts_off():
    for ends_turns, expected in ((True, ["stop:aborted", "complete", "stop:aborted"]), (False, ["complete"])):
        story = Story()
        story.tell(*story.begin(Session("a", "/w", "a")), *story.turn(), *story.begin(Session("b", "/w", "b")))
        assert [notice.category for notice in story.tracker.leave(ends_turns=ends_turns)] == expected


@given(st.lists(st.tuples(st.sampled_from(["completed", "blocked", "error"]), st.sampled_from([0, 1, 4, 5, 60]))))
def test_every_turn_is_accounted_for_once_and_told_only_if_nothing_follows(turns):
    story = Story()
    for kind, pause in turns:
        story.tell(*story.turn(kind=kind), pause)
    story.tell(5)
    assert [notice.identity for notice in story.notices] == [str(number + 1) for number in range(len(turns))]
    told = [kind == "error" or pause >= 5 or number == len(turns) for number, (kind, pause) in enumerate(turns, 1)]
    assert [not notice.suppressed for notice in story.notices] == told


@pytest.mark.parametrize(("status", "passed"), [("FLAKY", True), ("SKIPPED", False), ("FAIL", False)])
def test_a_run_has_passed_if_it_exits_with_zero(status, passed):
    (notice,) = Story().tracker.hear(RunFinished(ROOT, "run-1", "Cart", {"PASS": 2, status: 1}, "report.html"))
    assert notice.values["passed"] == passed
