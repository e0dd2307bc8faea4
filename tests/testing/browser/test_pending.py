import pytest

from handrail.testing.browser.shared.pending import Pending


class Page:
    def __init__(self):
        self.now = 0
        self.pending = Pending(lambda: self.now)

    def ask(self, url="/events", answered_after=None):
        request = object()
        self.pending.began(request, "GET", url)
        if answered_after is not None:
            self.now += answered_after
            self.pending.answered(request)
        return request


@pytest.mark.parametrize(
    ("seconds", "again", "is_waited_for"),
    [(2, "/events?at=1700000002000", False), (0.1, "/events?at=1700000002000", True), (2, "/events?page=2", True)],
)
def test_a_slow_request_that_is_asked_again_at_once_is_a_poll(seconds, again, is_waited_for):
    page = Page()
    page.ask("/events?at=1700000000000", answered_after=seconds)
    page.ask(again)
    assert page.pending.is_busy(5) == is_waited_for


def test_what_an_action_asks_again_is_no_poll():
    page = Page()
    page.ask(answered_after=2)
    page.pending.acted()
    page.ask()
    assert page.pending.is_busy(5)


def test_an_unanswered_request_is_waited_for_once_and_for_longer_before_an_absence():
    page = Page()
    page.ask()
    page.now = 5
    assert not page.pending.is_busy(5)
    page.pending.clear()
    request = page.ask()
    assert (page.pending.is_busy(5), page.pending.is_busy(30)) == (False, True)
    page.pending.answered(request)
    page.pending.acted()
    page.ask()
    assert page.pending.is_busy(5)
