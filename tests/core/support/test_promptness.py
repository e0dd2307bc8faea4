import asyncio
import threading

import pytest

from handrail.core.support import promptness
from handrail.effects import Analyser
from handrail.guard.settings import GuardSettings
from handrail.guard.setup import Setup


@pytest.mark.parametrize(
    ("command", "leaves_the_loop"),
    [
        ("ls && echo done > notes.txt", False),
        ("git reset --hard", True),
        ("find . -name '*.ts' -delete", True),
        ("pkill -f something", True),
        ("for n in {1..500}; do touch $n; done", True),
        ("echo " + "long " * 1000, True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_long_work_leaves_the_event_loop(world, command, leaves_the_loop):
    call, policy = world.call("bash", command), Setup.of(world.places, GuardSettings(), host_pid=1).policy

    def judge():
        return policy.rule(call, Analyser(world.places)(call)).verdict, threading.current_thread()

    verdict, thread = asyncio.run(promptness.promptly(judge))
    assert (thread is not threading.current_thread()) == leaves_the_loop
    assert verdict == judge()[0]


def test_long_work_does_not_queue_behind_the_loops_other_threads():
    async def judge_while_they_are_busy():
        released = threading.Event()
        busy = [asyncio.create_task(asyncio.to_thread(released.wait, 30)) for _ in range(40)]
        await asyncio.sleep(0)
        await promptness.promptly(promptness.may_take_long)
        released.set()
        return await asyncio.gather(*busy)

    assert all(asyncio.run(judge_while_they_are_busy()))
