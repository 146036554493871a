"""Lists the pairs of markets that are likely to be one question, for a person to rule on."""

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Missing
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.matches.comparer import CONTRACTS
from oddsdesk.services.matches.whole_catalogue import start_matching


class LikelyPair(TypedDict):
    market_id: str
    title: str
    label: str | None
    venue: str
    other_id: str
    is_inverse: bool


def list_likely_matches(context: Context, query: Paged) -> Answer[list[LikelyPair]]:
    """List the open likely pairs that nobody has ruled on, and match what is still queued."""
    pager, missing = Pager(query, context.clock()), []
    with context.store.read() as db:
        ruled = {frozenset((it.one, it.other)) for it in db.overrides.of_kind(CONTRACTS)}
        pairs = sorted(
            pair
            for pair, _, _ in db.matches.open_pairs()
            if pair.is_likely and frozenset((pair.one, pair.other)) not in ruled
        )
        shown = pairs[pager.offset : pager.offset + pager.limit + 1]
        held = db.contracts.with_terms({pair.one for pair in shown})
        listed = {each.contract.market_id: each for each, _ in held}
        waiting = db.matches.waiting()
    if waiting:
        start_matching(context)
        why = "They are being matched now. Reload in a moment."
        missing.append(Missing(what=f"{waiting:,} market(s)", why=why))
    rows = (
        LikelyPair(
            market_id=pair.one,
            title=listed[pair.one].title,
            label=listed[pair.one].contract.label,
            venue=listed[pair.one].contract.venue,
            other_id=pair.other,
            is_inverse=pair.is_inverse,
        )
        for pair in shown
    )
    meta = {"total": len(pairs)}
    return pager.answer(map(Item, rows), pager.now, missing, meta, already_offset=True)
