"""Pages a scan's result, so that a later page does not scan again."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import msgspec

from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context

MAX_FOUND = 5000
_BYTES_A_REFERENCE = 100

T = TypeVar("T")


class ScanResult(NamedTuple, Generic[T]):
    items: Sequence[Item[T]]
    """Every row of the scan, in the order in which they are paged."""
    now: Instant
    """The clock at the scan's last read. A scan that is repeated for a later page reads at it."""
    as_of: Instant
    missing: Sequence[Missing]
    meta: Mapping[str, object]


class _KeptResult(NamedTuple):
    """Rows are kept as JSON, which has a known size and which no caller can change."""

    rows: list[tuple[bytes, Sequence[Evidence]]]
    digest: int
    as_of: Instant
    missing: Sequence[Missing]
    meta: Mapping[str, object]


def page_of_result(
    context: Context, query: Paged, search: Callable[[Instant | None], ScanResult[T]]
) -> Answer[list[T]]:
    """Return one page. `search` gets the first page's time if it must be repeated, else None.

    A cursor carries a digest of the rows. So where they are no longer in memory, as after a
    restart, a later page is given only if the repeated scan finds exactly the same.
    """
    pager = Pager(query, context.clock())
    kept = context.recall(pager.cursor_at(0, pager.mark)) if query.cursor else None
    if not isinstance(kept, _KeptResult):
        result = search(pager.now if query.cursor else None)
        kept, pager.now = _encoded(result), result.now
        if query.cursor and kept.digest != pager.mark:
            raise Refusal(
                "expired",
                "The prices behind this cursor have changed. Leave the cursor out to scan again.",
            )
        if len(kept.rows) > 1:
            size = sum(len(row) + _BYTES_A_REFERENCE * (len(seen) + 1) for row, seen in kept.rows)
            size += len(msgspec.json.encode([kept.missing, kept.meta]))
            context.remember(pager.cursor_at(0, kept.digest), kept, size=size)
    items = (
        Item(msgspec.json.decode(row), evidence, kept.digest)
        for row, evidence in islice(kept.rows, pager.offset, None)
    )
    return pager.answer(items, kept.as_of, kept.missing, kept.meta, already_offset=True)


def _encoded(result: ScanResult[T]) -> _KeptResult:
    rows = [(msgspec.json.encode(item.row), item.evidence) for item in result.items[:MAX_FOUND]]
    digest = hashlib.sha256(b"".join(row for row, _ in rows)).digest()
    missing = list(result.missing)
    if (more := len(result.items) - MAX_FOUND) > 0:
        why = f"Only the first {MAX_FOUND} can be paged. Narrow the scan."
        missing.append(Missing(what=f"{more} more rows", why=why))
    return _KeptResult(rows, int.from_bytes(digest[:6]), result.as_of, missing, result.meta)
