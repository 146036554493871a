"""Pages through a user's own account at a venue. No response of it is ever stored."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from oddsdesk.venues.requests import VenueRequest

T = TypeVar("T")
Get = Callable[[VenueRequest], bytes]

_MOST_PAGES = 400


def account_pages(
    get: Get, request: VenueRequest, shape: type[T], cursor_of: Callable[[T], str | None]
) -> Iterator[T]:
    """Yield each page. Raise ValueError for one of another shape, or a list that never ends."""
    used: list[str | None] = [None]
    while len(used) <= _MOST_PAGES:
        yield (page := msgspec.json.decode(get(request.after(used[-1])), type=shape))
        if not (cursor := cursor_of(page)):
            return
        if cursor in used:
            break
        used.append(cursor)
    raise ValueError("its list does not end")
