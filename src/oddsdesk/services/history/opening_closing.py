"""`get_opening_closing` returns opening and closing prices and lines, and closing line value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NotRequired

from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import HOME, SIDES, CurrentQuote, Evidence, own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import Instant, rfc3339, seconds
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES, imbalance
from oddsdesk.pricing.current_quotes import current_quotes, replay, with_one_key_a_source
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.history.closing_line_value import Bet, BetQuery, closing_line_value
from oddsdesk.services.lookup import EventHeader, at_the_books, find_game, header_of
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.choosing import (
    find_outcome,
    find_type,
    only_subject,
    related_types,
)
from oddsdesk.services.odds.fair_price import FairOutcome, fair_outcomes
from oddsdesk.services.odds.lines import PricedMarket, kept_out_notes, lines_of, price_lines
from oddsdesk.services.odds.prices import OfferedOutcome, offered_outcomes
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import absent_sources, check_source_names, is_shown
from oddsdesk.services.odds.view import (
    View,
    validated,
    with_caveats,
)
from oddsdesk.services.odds.wording import FIELD_SHOWN


class OpeningClosingQuery(BetQuery, Paged):
    market_type: arguments.MarketType = None
    sources: arguments.Sources = None


class PriceMark(TypedDict):
    at: str | None
    seconds_before_start: int | None
    line: float | None


class SourceMark(PriceMark):
    outcomes: list[OfferedOutcome]


class FairMark(PriceMark):
    reference: list[str]
    outcomes: list[FairOutcome]


class SourceMove(TypedDict):
    source: str
    opening: SourceMark | None
    closing: SourceMark | None
    pre_closing: NotRequired[SourceMark]
    latest: NotRequired[SourceMark]
    line_move: float | None


class FairMove(TypedDict):
    opening: FairMark | None
    closing: FairMark | None
    pre_closing: NotRequired[FairMark]
    latest: NotRequired[FairMark]
    line_move: float | None


class OpeningClosing(EventHeader):
    market_type: str
    subject: str | None
    devig: Method
    fair: FairMove
    bet: Bet | None
    clv_pct: float | None
    modelled_clv_pct: float | None
    """The value by the closing curve, where the bet's own line had no close."""
    sources: list[SourceMove]


@dataclass(frozen=True)
class _Story:
    """Holds one subject's pre-game history, and the query that says how to report it."""

    query: OpeningClosingQuery
    views: list[View]
    told_opening: View
    """The opening prices that a feed states. They have no time, and precede all others."""
    last: View
    """The quotes at the start, or now if that is earlier."""
    close: View
    """The closing quotes: `last`, or an earlier view if too few sources closed."""
    subject: str | None
    outcome: str | None

    def line(self, line: float | None) -> float | None:
        return own_line(self.outcome or HOME, line)

    @property
    def runner(self) -> str | None:
        return None if self.outcome in SIDES else self.outcome


def get_opening_closing(context: Context, query: OpeningClosingQuery) -> Answer[OpeningClosing]:
    if query.odds is not None and query.outcome is None:
        raise Refusal("invalid_argument", "odds needs the outcome that they were taken on.")
    pager = Pager(query, context.clock())
    moment = pager.now if query.as_of is None else query.as_of
    with context.store.read() as db:
        slate = SlateLoader(Linker(db, pager.now, query.as_of))
        game = find_game(slate.linker, query.event_id)
        event = at_the_books(game)
        (held,) = slate.market_types([event])
        story = _story(slate, event, find_type(held, query.market_type, moment), query)
        related = _related_closes(slate, story, held)
    moves = _source_moves(story)
    page = pager.answer([m for m in moves if is_shown(m.row["source"], query.sources)], moment)
    fair, fair_evidence = _fair_move(story)
    data = OpeningClosing(
        **header_of(event),
        market_type=story.last.market_type,
        subject=story.subject,
        devig=query.devig,
        fair=fair,
        bet=None,
        clv_pct=None,
        modelled_clv_pct=None,
        sources=page.data,
    )
    missing = _notes(story, fair, moment)
    present = [move.row["source"] for move in moves]
    missing += _absent([*(query.sources or ()), *(query.reference or ())], present, game)
    if query.odds is not None and story.outcome is not None:
        value = closing_line_value(query, story.close, related, story.outcome, query.odds)
        data["bet"], data["clv_pct"] = value.bet, value.clv_pct
        data["modelled_clv_pct"] = value.modelled_clv_pct
        missing += value.missing
        fair_evidence += value.evidence
    return Answer(data, moment, missing, [*page.evidence, *fair_evidence], page=page.page)


def _absent(names: list[str], present: list[str], game: Event) -> list[Missing]:
    """Name the sources that have no row. A linked venue may have prices all the same."""
    venues = [link.feed for link in game.links if link not in game.book_links]
    why = "this tool covers the odds feeds alone; get_ticks and get_board have a venue's prices"
    return [
        note if absent_sources([note["what"]], venues) else Missing(what=note["what"], why=why)
        for note in absent_sources(names, present)
    ]


def _story(
    slate: SlateLoader, event: Event, market_type: str, query: OpeningClosingQuery
) -> _Story:
    db, moment = slate.linker.db, slate.linker.moment
    until = min(moment, event.starts_at)
    stored = db.linked.between(event, market_type, None, until)
    snapshots = with_one_key_a_source([each for each in stored if each.was_held(query.as_of)])
    views = [
        View(
            event,
            market_type,
            arrived[-1].known_at,
            "pre_game",
            validated(held, event, market_type),
        )
        for arrived, held in replay([], snapshots, event.away)
    ]
    quotes = {(item.quote.subject, item.quote.outcomes) for view in views for item in view.quotes}
    if not quotes:
        raise Refusal(
            "not_found", "No price of this market was captured before the start. See get_ticks."
        )
    present = {quote.source for snapshot in snapshots for quote in snapshot.quotes}
    check_source_names(db, present, sources=query.sources, reference=query.reference)
    subject = only_subject((subject for subject, _ in quotes), query.subject)
    outcomes = (name for its_subject, names in quotes if its_subject == subject for name in names)
    last = close = slate.views_at([(event, market_type, until)])[0]
    if until == event.starts_at:
        (close,) = slate.closes([last], query.reference)

    def its_own(view: View) -> View:
        return replace(view, quotes=[item for item in view.quotes if item.quote.subject == subject])

    outcome = find_outcome(event, outcomes, query.outcome)
    told = current_quotes(db.linked.openings(event, market_type, moment), event.away)
    opening = its_own(replace(last, quotes=validated(told, event, market_type)))
    return _Story(
        query, [*map(its_own, views)], opening, its_own(last), its_own(close), subject, outcome
    )


def _related_closes(slate: SlateLoader, story: _Story, held: Sequence[str]) -> list[View]:
    """Return the closes of the other market types that price a bet whose line has moved."""
    close, query = story.close, story.query
    if query.odds is None or query.line is None or close.phase != "closing":
        return []
    others = [name for name in related_types(held, close.market_type) if name != close.market_type]
    at_start = slate.views_at([(close.event, name, close.event.starts_at) for name in others])
    return [view for view in slate.closes(at_start, query.reference) if view.phase == "closing"]


def _main_quotes(story: _Story, view: View) -> dict[str, CurrentQuote]:
    """Return each source's quote at the requested line, or else at its most even line."""
    asked = story.line(story.query.line)
    ranked = sorted(
        view.usable, key=lambda i: (i.quote.line != asked, imbalance(i.quote), i.quote.line)
    )
    return {item.quote.source: item for item in reversed(ranked)}


def _source_moves(story: _Story) -> list[Item[SourceMove]]:
    first: dict[str, CurrentQuote] = {}
    final: dict[str, CurrentQuote] = {}
    for view in story.views:
        quotes = _main_quotes(story, view)
        first, final = quotes | first, final | quotes
    told = _main_quotes(story, story.told_opening)
    closed = {
        source: item
        for view in (story.close, story.last)
        if view.phase == "closing"
        for source, item in _main_quotes(story, view).items()
    }
    moves = []
    for source in sorted(first):
        begun, ended = told.get(source, first[source]), closed.get(source, final[source])
        move = SourceMove(
            source=source, opening=None, closing=None, line_move=_move(story, begun, ended)
        )
        if begun.snapshot.timing in ("timed", "opening"):
            move["opening"] = _source_mark(story, begun)
        if first[source].snapshot.timing == "pre_closing":
            move["pre_closing"] = _source_mark(story, first[source])
        if source in closed:
            move["closing"] = _source_mark(story, ended)
        elif ended.snapshot.timing == "timed":
            move["latest"] = _source_mark(story, ended)
        moves.append(Item(move, [begun.snapshot.evidence, ended.snapshot.evidence]))
    return moves


def _fair_move(story: _Story) -> tuple[FairMove, list[Evidence]]:
    move = FairMove(opening=None, closing=None, line_move=None)
    begun = _first_consensus(story, story.views)
    if begun is None:
        return move, []
    closed = _first_consensus(story, [story.close]) if story.close.phase == "closing" else None
    ended = closed or _first_consensus(story, story.views[::-1]) or begun
    if begun.reference_quotes[0].snapshot.timing == "timed":
        move["opening"] = _fair_mark(story, begun)
    elif begun.reference_quotes[0].snapshot.timing == "pre_closing":
        move["pre_closing"] = _fair_mark(story, begun)
    if closed:
        move["closing"] = _fair_mark(story, closed)
    elif ended.reference_quotes[0].snapshot.timing == "timed":
        move["latest"] = _fair_mark(story, ended)
    move["line_move"] = _move(story, begun.reference_quotes[0], ended.reference_quotes[0])
    return move, begun.evidence + ended.evidence


def _first_consensus(story: _Story, views: Sequence[View]) -> PricedMarket | None:
    """Return the first view's fair price, at its most quoted line that has one."""
    for view in views:
        lines = [market for market in lines_of(view) if len(market.usable) >= MIN_REFERENCE_SOURCES]
        for priced in price_lines(lines, story.query.devig, story.query.reference):
            if priced.fair:
                return priced
    return None


def _move(story: _Story, begun: CurrentQuote, ended: CurrentQuote) -> float | None:
    """Return how far the line moved, or None if there is no line or only one untimed price."""
    before, after = story.line(begun.quote.line), story.line(ended.quote.line)
    alone = begun.snapshot.timing == ended.snapshot.timing != "timed"
    return None if before is None or after is None or alone else after - before


def _mark(story: _Story, items: Sequence[CurrentQuote]) -> PriceMark:
    at, timed = max(item.quote.seen_at for item in items), items[0].snapshot.timing == "timed"
    event = story.last.event
    lead = seconds(event.starts_at - at) if timed and not event.start_is_date_only else None
    line = story.line(items[0].quote.line)
    return PriceMark(at=rfc3339(at) if timed else None, seconds_before_start=lead, line=line)


def _source_mark(story: _Story, item: CurrentQuote) -> SourceMark:
    outcomes = list(offered_outcomes(story.last, item, story.runner))
    return SourceMark(**_mark(story, [item]), outcomes=outcomes[:FIELD_SHOWN])


def _fair_mark(story: _Story, priced: PricedMarket) -> FairMark:
    outcomes = fair_outcomes(priced, story.runner)[:FIELD_SHOWN]
    return FairMark(
        **_mark(story, priced.reference_quotes), reference=priced.reference, outcomes=outcomes
    )


def _notes(story: _Story, fair: FairMove, moment: Instant) -> list[Missing]:
    close = story.close
    notes = with_caveats(close).notes
    if moment < close.event.starts_at:
        notes.append(Missing(what="closing prices", why="the event has not begun; see latest"))
    elif close.phase == "closing" and fair["closing"] is None:
        notes.append(Missing(what="closing fair price", why="no line had two sources at the close"))
    if story.runner is None and any(len(item.quote.odds) > FIELD_SHOWN for item in close.quotes):
        notes.append(
            Missing(what="longer shots", why="only favourites are listed; name an outcome")
        )
    suspects = {item.quote.source: item for view in story.views for item in view.suspects}
    return notes + kept_out_notes(close.market_type, [*close.quotes, *suspects.values()])
