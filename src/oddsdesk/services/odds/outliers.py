"""`find_outliers` finds prices that disagree with the consensus or beat the fair price."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.methods import DEFAULT_METHOD
from oddsdesk.model.profile import commission_pct
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY
from oddsdesk.pricing.caveats import price_caveats
from oddsdesk.pricing.commission import after_commission, net_caveats
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES, percent_over
from oddsdesk.pricing.screening import stale_after
from oddsdesk.services.answers import Answer, Item, Paged, Pager
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import (
    check_as_of,
    emptiness,
    find_game,
    find_sport,
    outcome_name,
)
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.lines import PricedMarket, contradiction_in, price_lines
from oddsdesk.services.odds.selection import (
    MarketFilters,
    SelectedMarkets,
    fee_notes,
    select,
    select_from,
)
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import absent_sources, check_source_names, is_shown
from oddsdesk.services.odds.wording import age_seconds, as_odds, as_percent
from oddsdesk.services.profile import read_profile

USUAL_DEVIATION_PCT = 5.0
MAX_EVENTS_SCANNED = 1000
_STARTS_MOVE_BY = 2 * DAY


class OutliersQuery(MarketFilters, Paged):
    event_id: arguments.AnyEventId = None
    sport: arguments.SportArgument = None
    min_deviation_pct: float | None = Field(
        None, ge=0, description="In either direction. 5 unless min_edge_pct is given."
    )
    min_edge_pct: float | None = Field(None, description="0 finds every price above fair.")
    sources: arguments.Sources = None
    reference: arguments.ReferenceArgument = None
    devig: arguments.Devig = DEFAULT_METHOD


class Outlier(TypedDict):
    event_id: str
    event: str
    sport: str
    source: str
    market_type: str
    subject: str | None
    line: float | None
    outcome: str
    phase: arguments.Phase
    age_seconds: int | None
    quoted_odds: float
    odds: float
    """An exchange's are after its commission, if the profile has it."""
    demargined_odds: float
    fair_odds: float
    deviation_pct: float
    edge_pct: float
    source_count: int
    stale: bool
    caveats: list[Caveat]


def find_outliers(context: Context, query: OutliersQuery) -> Answer[list[Outlier]]:
    pager, commissions = Pager(query, context.clock()), read_profile(context).commissions
    with context.store.read() as db:
        slate = SlateLoader(Linker(db, pager.now, query.as_of))
        if query.event_id:
            event = find_game(slate.linker, query.event_id)
            selections = [select(slate, event, query, query.reference)]
            as_of, missing = selections[0].as_of, selections[0].market_notes
        else:
            as_of = slate.linker.moment
            selections, missing = _upcoming(slate, query)
    lines = [(market, s.outcome) for s in selections for market in s.lines]
    priced = price_lines([market for market, _ in lines], query.devig, query.reference)
    by_edge = query.min_deviation_pct is None and query.min_edge_pct is not None
    min_deviation = query.min_deviation_pct
    if min_deviation is None:
        min_deviation = 0 if by_edge else USUAL_DEVIATION_PCT
    found = [
        item
        for market, (_, outcome) in zip(priced, lines, strict=True)
        for item in comparisons(market, outcome, query.sources, commissions)
        if abs(item.row["deviation_pct"]) >= min_deviation
        and (query.min_edge_pct is None or item.row["edge_pct"] >= query.min_edge_pct)
    ]
    found.sort(
        key=lambda item: -item.row["edge_pct"] if by_edge else -abs(item.row["deviation_pct"])
    )
    on_the_page = found[pager.offset : pager.offset + pager.limit]
    missing += fee_notes(selections, {item.row["source"] for item in on_the_page})
    present = {source for selection in selections for source in selection.sources}
    missing += absent_sources([*(query.sources or ()), *(query.reference or ())], present)
    if unpriced := sum(not market.fair for market in priced):
        why = "fewer than two sources vote, so there is no fair price to compare with"
        missing.append(Missing(what=f"{unpriced} of {len(priced)} markets", why=why))
    missing += [note for market in priced for note in market.missing]
    if query.reference and priced and unpriced == len(priced):
        cause = contradiction_in(item for market in priced for item in market.market.quotes)
        raise Refusal(
            "insufficient_reference",
            f"No market here has {MIN_REFERENCE_SOURCES} usable sources among those in "
            "reference, so nothing "
            f"can be compared. {cause or 'Name more sources, or leave reference out.'}",
            missing=missing,
        )
    meta = {
        "total": len(found),
        "events_searched": len(selections),
        "devig": query.devig,
        "min_deviation_pct": min_deviation,
    }
    return pager.answer(found, as_of, missing, meta)


def comparisons(
    priced: PricedMarket,
    only: str | None,
    sources: list[str] | None,
    commissions: Mapping[str, float],
) -> Iterator[Item[Outlier]]:
    """Yield every usable price of the market, compared with the fair price."""
    market, view = priced.market, priced.market.view
    reference_evidence = list(set(priced.evidence))
    for item in market.usable:
        quote = item.quote
        if quote.source not in priced.demargined or not is_shown(quote.source, sources):
            continue
        rate = commission_pct(quote.source, commissions)
        found = price_caveats(item, moment=view.moment, starts_at=view.event.starts_at)
        caveats = [each.rendered() for each in (found if rate is None else net_caveats(found))]
        is_stale = view.moment - quote.seen_at > stale_after(view.moment > view.event.starts_at)
        for outcome, quoted in zip(quote.outcomes, quote.odds, strict=True):
            if outcome not in priced.fair or only not in (None, outcome):
                continue
            odds = quoted if rate is None else after_commission(quoted, rate)
            fair_odds = 1 / priced.fair[outcome]
            demargined_odds = 1 / priced.demargined[quote.source][outcome]
            row = Outlier(
                event_id=view.event.event_id,
                event=view.event.name,
                sport=view.event.sport,
                source=quote.source,
                market_type=view.market_type,
                subject=market.subject,
                line=own_line(outcome, market.line),
                outcome=outcome_name(view.event, outcome),
                phase=view.phase,
                age_seconds=age_seconds(item, view.moment),
                quoted_odds=as_odds(quoted),
                odds=as_odds(odds),
                demargined_odds=as_odds(demargined_odds),
                fair_odds=as_odds(fair_odds),
                deviation_pct=as_percent(percent_over(demargined_odds, fair_odds)),
                edge_pct=as_percent(percent_over(odds, fair_odds)),
                source_count=len(priced.reference_quotes),
                stale=is_stale,
                caveats=caveats,
            )
            yield Item(row, [*item.snapshot.captures, *reference_evidence])


def _upcoming(
    slate: SlateLoader, query: OutliersQuery
) -> tuple[list[SelectedMarkets], list[Missing]]:
    linker = slate.linker
    db, now, moment = linker.db, linker.now, linker.moment
    check_as_of(query.as_of, now)
    sport = query.sport and find_sport(db, query.sport, now)
    if query.as_of is None:
        events = linker.each_once(db.events.search(now, sport=sport, statuses=["upcoming"]))
    else:
        listed = db.events.search(
            now, sport=sport, listed_by=moment, starts_after=moment - _STARTS_MOVE_BY
        )
        known = linker.as_known(linker.each_once(listed))
        events = [then for then in known if then.starts_at > moment]
        events.sort(key=lambda event: (event.starts_at, event.event_id))
    missing = emptiness(db)
    if not events and not missing:
        why = "none are held; name an event_id, pass as_of, or fetch new odds with refresh_odds"
        missing.append(Missing(what="upcoming events", why=why))
    if len(events) > MAX_EVENTS_SCANNED:
        why = f"only the next {MAX_EVENTS_SCANNED} were searched; name a sport"
        missing.append(Missing(what=f"{len(events) - MAX_EVENTS_SCANNED} later events", why=why))
    selections = []
    for game in slate.load(events[:MAX_EVENTS_SCANNED], query.market_type, query.reference):
        # Here a subject, outcome or line is a filter, which most events fail.
        with suppress(Refusal):
            selections += [select_from(game.event, game.views, query)] if game.views else []
    present = {source for selection in selections for source in selection.sources}
    check_source_names(db, present, sources=query.sources, reference=query.reference)
    if events and not selections:
        why = "no upcoming event has it; see list_markets"
        missing.append(Missing(what="the market asked for", why=why))
    return selections, missing
