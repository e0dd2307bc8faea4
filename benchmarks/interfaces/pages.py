"""A test run's tools, on a page with a long table. Each is timed from one model request to the next."""

import statistics
import time
from functools import partial
from itertools import pairwise

from benchmarks.interfaces.timing import ROUNDS
from handrail.rehearsal import Call
from handrail.rehearsal.testing import FINISH, act, bind, capture, case, claim, define, planned, submit
from tests.host.runs import CURRENT, start
from tests.site import Site

ROWS = 200
_CHECK = claim('The heading is "Stock"', "Stock")
_CALLS = {
    "test_submit_plan": submit(case("c1", planned("Order item 7", _CHECK))),
    "test_define_step": define("s1"),
    "test_act, navigate": act("navigate", url="/"),
    "test_act, type": act("type", {"role": "textbox", "name": "Note"}, text="Soon"),
    "test_act, click": act("click", {"role": "button", "name": "Order 7"}),
    "test_page": Call("test_page"),
    "test_current": CURRENT,
    "test_bind_check": bind(1, "heading"),
    "test_capture": capture("heading", "text", {"role": "h1"}),
    "test_finish_step, with the report": FINISH,
}


def one_run(dsh, origin):
    moments = []

    def reply(what):
        moments.append(time.perf_counter())
        return what

    replies = [partial(reply, what) for what in (*_CALLS.values(), "Done.")]
    records = start(dsh.chat(), f"/test Open {origin} and order item 7. {_CHECK}.", *replies)
    assert (records.statuses, records.refusals) == (["PASS"], [])
    return [1000 * (end - begin) for begin, end in pairwise(moments)]


def page_tools(dsh, times):
    row = '<tr><td>Item {0}</td><td>{0}.50</td><td><button onclick="this.before(1)">Order {0}</button></td></tr>'
    with Site() as site:
        table = "".join(map(row.format, range(ROWS * times)))
        site.pages["/"] = f'<h1>Stock</h1><input aria-label="Note"><table>{table}</table>'
        runs = [one_run(dsh, site.origin) for _ in range(ROUNDS)]
    return zip(_CALLS, map(statistics.median, zip(*runs, strict=True)), strict=True)
