"""Timing one action."""

import statistics
import time

from tests.host.harness import handrail

ROUNDS = 3


def milliseconds(act, prepare=lambda: None, finish=lambda: None):
    def once():
        prepare()
        started = time.perf_counter()
        act()
        took = 1000 * (time.perf_counter() - started)
        finish()
        return took

    return statistics.median(once() for _ in range(ROUNDS))


def tool(chat, *calls):
    """One turn, in which these calls succeed."""
    results = chat.turn(*calls).results
    assert [result.is_error for result in results] == [False] * len(calls), results


def command_line(dsh, env, *words, cwd):
    done = handrail(*words, env=dsh.env | env | {"DSH_HOME": str(dsh.home)}, cwd=cwd)
    assert done.returncode == 0, done
