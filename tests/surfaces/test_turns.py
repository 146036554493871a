import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from oddsdesk.surfaces import turns

pytestmark = pytest.mark.anyio


async def results(*works):
    with ThreadPoolExecutor(len(works)) as otherwise:
        futures = await asyncio.gather(*(turns.in_turn(work, otherwise) for work in works))
        return await asyncio.gather(*map(asyncio.wrap_future, futures), return_exceptions=True)


async def test_pieces_that_are_ready_together_share_a_thread_and_fail_alone(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN_SECONDS", 60)

    first, failed, last = await results(threading.get_ident, [].pop, threading.get_ident)

    assert first == last != threading.get_ident()
    assert isinstance(failed, IndexError)


async def test_a_piece_that_blocks_holds_up_neither_the_loop_nor_those_behind_it():
    loop, both = asyncio.get_running_loop(), threading.Barrier(2, timeout=30)

    def blocks():
        both.wait()
        return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "the loop ran"), loop).result(30)

    assert await results(blocks, blocks) == ["the loop ran"] * 2
