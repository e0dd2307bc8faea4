import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from handrail.core.support.threads import Lookups, cached_property, on_a_thread
from tests.waiting import TIMEOUT, eventually


def test_work_never_queues_behind_stuck_work():
    async def work_while_others_are_stuck():
        released = threading.Event()
        starts = (asyncio.to_thread, on_a_thread)
        stuck = [asyncio.create_task(start(released.wait, TIMEOUT)) for start in starts for _ in range(40)]
        await asyncio.sleep(0)
        await on_a_thread(released.set)
        return await asyncio.gather(*stuck)

    assert all(asyncio.run(work_while_others_are_stuck()))


def test_a_stuck_path_is_left_out_and_looked_at_once_until_it_answers():
    released, looks, lookups = threading.Event(), [], Lookups(0.01)

    def look(path):
        looks.append(path)
        return path if path == "well" else released.wait(TIMEOUT) and path

    for _ in range(3):
        eventually(lambda: lookups.of(["stuck", "well"], look), equals=["well"])
    assert eventually(lambda: looks.count("stuck")) == 1
    released.set()
    eventually(lambda: lookups.of(["stuck", "well"], look), equals=["stuck", "well"])


def test_one_stuck_property_holds_up_no_other_instance():
    class Cached:
        def __init__(self, compute):
            self.compute = compute

        @cached_property
        def value(self):
            return self.compute()

    entered, released = threading.Event(), threading.Event()
    stuck, other = Cached(lambda: entered.set() or released.wait(TIMEOUT)), Cached(object)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lambda: stuck.value)
        entered.wait(TIMEOUT)
        assert other.value is other.value
        released.set()
        assert waiting.result()
