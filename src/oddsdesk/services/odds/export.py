"""`export fair-prices` writes each event's fair price, as `get_fair_price` gives it, and result."""

from collections.abc import Iterator
from pathlib import Path

from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.research import Column
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.outlets.tables import write_table
from oddsdesk.services.answers import Arguments, Progress
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import HOW_TO_FILL, find_sport, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.lines import PricedMarket, price_lines
from oddsdesk.services.odds.results import result_of
from oddsdesk.services.odds.selection import MarketFilters, select_from
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import check_source_names

COLUMNS = (
    Column("event_id", "text"),
    Column("starts_at", "time"),
    Column("home", "text"),
    Column("away", "text"),
    Column("market_type", "text"),
    Column("line", "number"),
    Column("outcome", "text"),
    Column("phase", "text"),
    Column("probability", "number"),
    Column("source_count", "count"),
    Column("result", "text"),
    Column("sport", "text"),
    Column("subject", "text"),
)
_EVENTS_AT_ONCE = 250
_SUSPECTS_SHOWN = 20


class ExportOptions(Arguments):
    market_type: arguments.MarketTypes = None
    sport: arguments.SportArgument = None
    main_line: arguments.MainLine = False
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD


class SuspectQuote(Missing):
    event_id: str


class ExportReport(TypedDict):
    file: str
    rows: int
    events: int
    events_without_fair_price: int
    suspect_count: int
    suspects: list[SuspectQuote]
    """The first of the quotes that were kept out as suspect."""


def export_fair_prices(
    context: Context, out: Path, options: ExportOptions, progress: Progress | None = None
) -> ExportReport:
    context.require_output_path(out)
    now = context.clock()
    with context.store.read() as db:
        if not db.events.any():
            raise Refusal("not_found", HOW_TO_FILL)
        if options.reference:
            held = {totals.source for totals in db.captures.source_totals()}
            check_source_names(db, held, reference=options.reference)
        sport = options.sport and find_sport(db, options.sport, now)
        listed = db.events.search(now, sport=sport, statuses=["upcoming", "live", "finished"])
        events = Linker(db, now).each_once(listed)
    events.sort(key=lambda event: (event.starts_at, event.event_id))
    priced_events: set[str] = set()
    suspects: list[SuspectQuote] = []

    def rows() -> Iterator[tuple[object, ...]]:
        for done in range(0, len(events), _EVENTS_AT_ONCE):
            for priced in _priced(context, events[done : done + _EVENTS_AT_ONCE], options, now):
                event_id = priced.market.view.event.event_id
                suspects.extend(
                    {**note, "event_id": event_id}
                    for note in priced.missing
                    if note.get("reason") == "suspect"
                )
                if priced.fair:
                    priced_events.add(event_id)
                    yield from _rows(priced)
            if progress:
                progress(min(done + _EVENTS_AT_ONCE, len(events)), len(events))
        if not priced_events:
            raise Refusal(
                "insufficient_reference",
                f"None of {len(events)} events has a fair price for {options.market_type or H2H}, "
                "so nothing was written. A fair price needs two sources.",
                missing=suspects[:_SUSPECTS_SHOWN],
            )

    count = write_table(out, COLUMNS, rows())
    return ExportReport(
        file=str(out),
        rows=count,
        events=len(priced_events),
        events_without_fair_price=len(events) - len(priced_events),
        suspect_count=len(suspects),
        suspects=suspects[:_SUSPECTS_SHOWN],
    )


def _priced(
    context: Context, events: list[Event], options: ExportOptions, now: Instant
) -> list[PricedMarket]:
    with context.store.read() as db:
        games = SlateLoader(Linker(db, now)).load(events, options.market_type, options.reference)
    filters = MarketFilters(main_line=options.main_line)
    lines = [line for game in games for line in select_from(game.event, game.views, filters).lines]
    return price_lines(lines, options.devig, options.reference)


def _rows(priced: PricedMarket) -> Iterator[tuple[object, ...]]:
    market, view, event = priced.market, priced.market.view, priced.market.view.event
    for outcome, probability in priced.fair.items():
        yield (
            event.event_id,
            rfc3339(event.starts_at),
            event.home,
            event.away,
            view.market_type,
            own_line(outcome, market.line),
            outcome_name(event, outcome),
            view.phase,
            probability,
            len(priced.reference_quotes),
            result_of(event, view.market_type, priced.fair, outcome, market.line),
            event.sport,
            market.subject,
        )
