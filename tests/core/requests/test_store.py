import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.requests.model import Repeat, Request, Shown
from handrail.core.requests.store import MOST_OPEN, RequestStore
from handrail.core.requests.words import entry
from handrail.core.support.clock import DAY
from handrail.core.verdicts import Subject

NOW = 1_800_000_000
SUBJECT = Subject("destructive-delete", "/w/照片")
SHOWN = Shown("bash", SUBJECT.rule, Text("Why?", "为什么？"), "rm -r 照片", True, (SUBJECT,))
DRAFT = Request(
    "", Session("s", "/w/\udcff", "s"), SHOWN, Repeat("1", "/w", "{}"), "key", frozenset("t"), True, NOW, NOW + DAY
)


def with_stores(home, count, scenario):
    """Each has a connection and a thread of its own, as in separate processes. `now[0]` is their clock."""

    async def run():
        now = [NOW]
        async with AsyncExitStack() as stack:
            stores = [RequestStore(home, lambda: now[0]) for _ in range(count)]
            for store in stores:
                stack.push_async_callback(store.close)
            await scenario(now, *stores)

    asyncio.run(run())


async def counts(attempt):
    try:
        return bool(await attempt)
    except UserError:
        return False


def test_reading_makes_no_file_and_a_request_comes_back_whole(tmp_path):
    async def scenario(now, store, other):
        await store.prune()
        assert (await store.waiting(), list(tmp_path.iterdir())) == ([], [])
        request = await store.add(DRAFT)
        assert await other.get(request.code.upper()) == request

    with_stores(tmp_path, 2, scenario)


def test_of_answers_and_calls_at_the_same_moment_one_each_counts(tmp_path, size):
    async def scenario(now, *stores):
        for number in range(size(10, 200)):
            request, given = await stores[0].add(DRAFT), (["once", "deny", "once"] * 2)[number % 3 :][:3]
            answers = (store.answer(request.code, answer, "dsh") for store, answer in zip(stores, given, strict=True))
            counted = await asyncio.gather(*map(counts, answers))
            (winner,) = (answer for answer, has_counted in zip(given, counted, strict=True) if has_counted)
            assert sum(await asyncio.gather(*(store.spend(request) for store in stores))) == (winner == "once")

    with_stores(tmp_path, 3, scenario)


@given(st.lists(st.sampled_from(["once", "conversation", "deny", "withdraw", "spend", "expire"]), max_size=6))
def test_a_call_runs_once_and_only_after_a_yes_that_is_in_force(tmp_path_factory, steps):
    async def scenario(now, store):
        request = await store.add(DRAFT)
        is_open, is_allowed, stands = True, False, False
        for step in steps:
            if step == "expire":
                now[0] += DAY
                is_open = is_allowed = False
            elif step == "spend":
                assert await store.spend(request) == is_allowed
                is_allowed = False
            elif step == "withdraw":
                assert await counts(store.withdraw(request.code)) == (is_allowed or stands)
                is_allowed = stands = False
            else:
                assert await counts(store.answer(request.code, step, "dsh")) == is_open
                if is_open:
                    is_open, is_allowed, stands = False, step != "deny", step == "conversation"
            assert await store.standing("s") == ({SUBJECT} if stands else set())

    with_stores(tmp_path_factory.mktemp("home"), 1, scenario)


@pytest.mark.parametrize("leap", [-DAY, DAY])
def test_a_request_that_has_run_out_stays_so_when_the_clock_comes_back(tmp_path, leap):
    async def scenario(now, store):
        request = await store.add(DRAFT)
        now[0] += leap
        await store.prune()
        now[0] = NOW
        with pytest.raises(UserError, match="expired"):
            await store.answer(request.code, "once", "dsh")

    with_stores(tmp_path, 1, scenario)


def test_past_the_limit_a_new_request_is_refused_and_none_is_dropped(tmp_path):
    async def scenario(now, store):
        added = [await store.add(DRAFT) for _ in range(MOST_OPEN)]
        assert await store.add(DRAFT) is None
        assert await store.waiting() == added
        assert await store.add(replace(DRAFT, session=Session("other", "/w", "other")))

    with_stores(tmp_path, 1, scenario)


def test_a_terminal_says_when_it_shows_only_part_of_a_call():
    in_part = replace(DRAFT, shown=replace(SHOWN, is_whole=False))
    assert ["cut or masked" in entry(request).en for request in (DRAFT, in_part)] == [False, True]
