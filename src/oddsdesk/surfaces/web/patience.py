"""Keeps a slow venue from holding a page up: after a moment, the page shows what is stored."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from threading import Event

from oddsdesk.model.refusal import Refusal
from oddsdesk.surfaces.web.page_request import PageRequest, Values

SECONDS = 2.0

_threads = ThreadPoolExecutor(32, "page")


def gather_soon(
    page_request: PageRequest, gather: Callable[[PageRequest], Values]
) -> tuple[PageRequest, Values]:
    """Return a page's values, and the request that they were gathered with.

    A call that is given up still stores what it fetches, but is not charged for.
    """
    context, given_up = page_request.visitor.context, Event()
    if context.settings.offline:
        return page_request, gather(page_request)

    def progress(_done: int, _total: int) -> None:
        if given_up.is_set():
            raise Refusal("expired", "The page no longer waits for this.")

    fresh = replace(page_request, progress=progress, errors={})
    future = _threads.submit(gather, fresh)
    if wait([future], SECONDS).done:
        return fresh, future.result()
    given_up.set()
    future.cancel()
    stored = page_request.stored_only()
    return stored, gather(stored)
