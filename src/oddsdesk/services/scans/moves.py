"""`find_moves` lists the markets that moved in a window, with who led and who is behind."""

from collections.abc import Iterator, Sequence
from statistics import median_low

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.events import Event
from oddsdesk.model.markets import main_market_type
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import DAY, HOUR, Instant, in_words, optional_time, rfc3339
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.leaders import Leaders
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.answers import Answer, Item, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_rows import BetRow
from oddsdesk.services.odds.slate import SlateGame
from oddsdesk.services.odds.source_names import is_shown
from oddsdesk.services.odds.wording import as_odds
from oddsdesk.services.scans.arguments import ScanQuery
from oddsdesk.services.scans.market_moves import Comparison, Move, MoveSearch
from oddsdesk.services.scans.paging import ScanResult
from oddsdesk.services.scans.price_history import GameMarket, PriceHistory
from oddsdesk.services.scans.scan import Scan, run_scan

MAX_MOVES = 100


class MovesQuery(ScanQuery):
    start: Time | None = Field(None, description="Such as -6h. Default: an hour before as_of.")
    min_move: float = Field(1, ge=0.01, le=100, description="Points of probability.")
    reference: arguments.ReferenceArgument = None


class PriceBehind(TypedDict):
    source: str
    line: float | None
    quoted_odds: float


class MoveRow(BetRow):
    outcome: str
    """The outcome that became likelier."""
    line: float | None
    """The outcome's own line, at which both probabilities are measured."""
    line_then: float | None
    line_now: float | None
    probability_then: float
    probability_now: float
    move: float
    """The rise, in points of probability."""
    basis: LineBasis
    since: str
    until: str
    reference: list[str]
    first_mover: str | None
    """It is None if several moved between the same captures. `moved_first` lists them."""
    moved_first: list[str]
    first_moved_at: str | None
    behind: list[PriceBehind]
    caveats: list[Caveat]


def find_moves(context: Context, query: MovesQuery) -> Answer[list[MoveRow]]:
    return run_scan(context, query, lambda scan: _search(scan, query))


def _search(scan: Scan, query: MovesQuery) -> ScanResult[MoveRow]:
    with scan.read(query.market_type, query.reference) as (loader, games):
        start = _start_of(query, scan.moment)
        search = MoveSearch(PriceHistory(loader), start, query.reference)
        moves, comparisons = [], search.compare(list(_markets(scan, games, start)))
        for comparison in comparisons:
            if not comparison.pairs:
                scan.left_out["no_history"] += 1
            elif move := search.measure(comparison):
                moves += [move] if move.points >= query.min_move else []
            else:
                scan.missing.append(_unmeasured(comparison))
        moves.sort(key=lambda move: -move.points)
        if more := len(moves[MAX_MOVES:]):
            why = f"Only the largest {MAX_MOVES} are listed. Raise min_move, or name a sport."
            scan.missing.append(Missing(what=f"{more} smaller moves", why=why))
        largest = moves[:MAX_MOVES]
        leaders = search.leaders(largest)
    items = [_item(*each, query, start) for each in zip(largest, leaders, strict=True)]
    first = min((pair.then.seen_at for it in comparisons for pair in it.pairs), default=start)
    if first - start > STALE_AFTER:
        why = "None are held for these markets, so the window begins there."
        scan.missing.append(Missing(what=f"prices before {rfc3339(first)}", why=why))
    since = rfc3339(max(first, start))
    if_none = f"No move of {query.min_move:g} point(s) or more was measured since {since}."
    return scan.result(items, if_none=if_none, meta={"start": rfc3339(start)})


def _start_of(query: MovesQuery, end: Instant) -> Instant:
    start = end - HOUR if query.start is None else query.start
    if start >= end:
        raise Refusal(
            "invalid_argument",
            f"start must be before {rfc3339(end)}. A relative time such as -6h counts from the "
            "present, so with as_of, give start as a date and time.",
        )
    return start


def _markets(scan: Scan, games: Sequence[SlateGame], start: Instant) -> Iterator[GameMarket]:
    """Yield the markets to compare, each only as far as its game's start."""
    for event, held, views in games:
        end = min(scan.moment, event.begins_by)
        if _may_have_begun(event, end) and not scan.query.include_started:
            scan.left_out["start_unknown"] += 1
        elif end > start:
            for name in dict.fromkeys(main_market_type(view.market_type) for view in views):
                yield GameMarket(event, name, tuple(held), end)


def _may_have_begun(event: Event, moment: Instant) -> bool:
    """Whether only the day of the game is known, and that day had come."""
    has_time = not event.start_is_date_only or event.begins_by < event.starts_at
    return not has_time and moment > event.starts_at - DAY


def _unmeasured(comparison: Comparison) -> Missing:
    market, changed = comparison.market, comparison.changed_lines
    what = " ".join(filter(None, (market.event.name, comparison.subject, market.market_type)))
    why = "the sources changed their outcomes, or disagree too widely for a consensus"
    if changed:
        then, now = (median_low(lines) for lines in zip(*changed, strict=True))
        what += f" {then:g} to {now:g}" * (then != now)
        what += f" at {len(changed)} of {len(comparison.pairs)}"
        why = "these sources changed line, and no checked model says what that is worth"
    return Missing(what=what, why=why, reason="unmeasured")


def _item(move: Move, leaders: Leaders, query: MovesQuery, start: Instant) -> Item[MoveRow]:
    market, outcome = move.comparison.market, move.outcome
    event, (line_then, line_now) = market.event, move.comparison.main_lines
    since = min(pair.then.seen_at for pair in move.pairs)
    is_alone = len({source_of(source).operator for source in leaders.first}) == 1
    row = MoveRow(
        event_id=event.event_id,
        event=event.name,
        sport=event.sport,
        starts_at=rfc3339(event.starts_at),
        market_type=market.market_type,
        subject=move.comparison.subject,
        outcome=outcome_name(event, outcome),
        line=own_line(outcome, move.line),
        line_then=own_line(outcome, line_then),
        line_now=own_line(outcome, line_now),
        probability_then=round(move.then, 6),
        probability_now=round(move.now, 6),
        move=move.points,
        basis=move.basis,
        since=rfc3339(since),
        until=rfc3339(max(pair.now.seen_at for pair in move.pairs)),
        reference=[pair.now.source for pair in move.pairs],
        first_mover=leaders.first[0] if is_alone else None,
        moved_first=leaders.first,
        first_moved_at=optional_time(leaders.first_at),
        behind=list(_behind(move, [s for s in leaders.behind if is_shown(s, query.sources)])),
        caveats=list(_caveats(move, early_by=start - since)),
    )
    quotes = (item for pair in move.pairs for price in pair for item in price.quotes)
    return Item(row, sorted({seen for item in quotes for seen in item.snapshot.captures}))


def _behind(move: Move, sources: Sequence[str]) -> Iterator[PriceBehind]:
    """Yield the prices of these sources that are still on offer."""
    latest = move.comparison.latest
    newest = max(price.seen_at for price in latest.values())
    for source in sources:
        if source in latest and newest - latest[source].seen_at <= STALE_AFTER:
            quote = latest[source].nearest(move.line).quote
            if odds := dict(zip(quote.outcomes, quote.odds, strict=True)).get(move.outcome):
                line = own_line(move.outcome, quote.line)
                yield PriceBehind(source=source, line=line, quoted_odds=as_odds(odds))


def _caveats(move: Move, *, early_by: int) -> Iterator[Caveat]:
    market = move.comparison.market
    if len(move.pairs) == 1:
        yield Caveat(code="one_source", text="This is the move of a single source.")
    if early_by > STALE_AFTER:
        text = f"The earlier prices were seen {in_words(early_by)} before the window began."
        yield Caveat(code="before_window", text=text)
    if (age := market.end - max(pair.now.seen_at for pair in move.pairs)) > STALE_AFTER:
        yield Caveat(code="stale", text=f"The later prices were {in_words(age)} old.")
    if _may_have_begun(market.event, market.end):
        text = "Only the day of the game is known, so it may have been in play."
        yield Caveat(code="start_unknown", text=text)
    elif market.end == market.event.begins_by:
        yield Caveat(code="started", text="The game has begun. This is the move up to its start.")
