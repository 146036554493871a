"""Follows one bet through a game's captures: each source's odds, its line and the fair price."""

from collections import defaultdict
from collections.abc import Sequence

from typing_extensions import TypedDict

from oddsdesk.model.events import Event
from oddsdesk.model.markets import main_market_type, market_key
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.services.answers import Answer, Read, Text, Time
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import find_game, outcome_name
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_price import BetPrice
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.choosing import related_types
from oddsdesk.services.odds.lines import lines_of
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.view import View
from oddsdesk.services.odds.wording import as_odds

MOST_MOMENTS = 300


class MovementQuery(Read):
    event_id: arguments.EventIdArgument
    market_type: Text
    outcome: Text
    subject: arguments.SubjectArgument = None
    line: float | None = None
    """The home side's handicap, or the total."""
    start: Time | None = None
    end: Time
    reference: arguments.ReferenceArgument = None


class Moment(TypedDict):
    at: str
    fair_odds: float | None
    odds: dict[str, float]
    """The quoted odds of each source that dealt this line then."""
    lines: dict[str, float]
    """The outcome's own line at each source that dealt one main line then."""


def get_movement(context: Context, query: MovementQuery) -> Answer[list[Moment]]:
    """Return the bet's prices at each capture. A source that had fallen silent has none."""
    key, missing = main_market_type(market_key(query.market_type)), []
    with context.store.read() as db:
        slate = SlateLoader(Linker(db, context.clock()))
        event = find_game(slate.linker, query.event_id)
        related = related_types(slate.market_types([event])[0], key)
        types = [it for it in related if main_market_type(it) == key]
        snapshots = [
            s for it in types for s in db.linked.between(event, it, query.start, query.end)
        ]
        times = sorted({each.known_at for each in snapshots if each.known_at <= query.end})
        if times:
            times = sorted({*times, *_last_seen_at_venues(slate, event, key, query)})
        if times and query.start is not None:
            times = [query.start, *(at for at in times if at > query.start)]
        if len(times) > MOST_MOMENTS:
            why = f"{MOST_MOMENTS} of {len(times):,} are drawn. A shorter span shows more of them."
            missing.append(Missing(what="some captures", why=why))
            step = (len(times) - 1) / (MOST_MOMENTS - 1)
            times = [times[round(n * step)] for n in range(MOST_MOMENTS)]
        views = iter(slate.views_at([(event, it, at) for at in times for it in related]))
    moments = [_moment(at, key, [next(views) for _ in related], query) for at in times]
    return Answer(moments, query.end, missing, [each.evidence for each in snapshots])


def _last_seen_at_venues(
    slate: SlateLoader, event: Event, market_type: str, query: MovementQuery
) -> set[Instant]:
    """Return when each contract was last priced, so that the chart ends as the board stands."""
    linked = slate.contracts([event])[0].get(market_type, ())
    return {best.evidence.at for _, best in slate.linker.contracts.best_prices(linked, query.end)}


def _moment(at: Instant, key: str, views: Sequence[View], query: MovementQuery) -> Moment:
    """Price the bet as the board would have then, from the views that its market type needs."""
    moment = Moment(at=rfc3339(at), fair_odds=None, odds={}, lines={})
    subject, event = fold(query.subject or ""), views[0].event

    def is_wanted(outcome: str) -> bool:
        return outcome_name(event, outcome) == query.outcome

    prices = BetPrices(views, reference=query.reference)
    for market in (it for view in prices.views if view.market_type == key for it in lines_of(view)):
        if (fold(market.subject or ""), market.line) != (subject, query.line):
            continue
        for item in market.offered:
            for outcome, odds in zip(item.quote.outcomes, item.quote.odds, strict=True):
                if is_wanted(outcome):
                    moment["odds"][item.quote.source] = as_odds(odds)
        quoted = {outcome for item in market.offered for outcome in item.quote.outcomes}
        for outcome in filter(is_wanted, quoted):
            fair = prices.price(key, outcome, market.line, subject=market.subject)
            if isinstance(fair, BetPrice) and fair.is_for(quoted):
                moment["fair_odds"] = as_odds(fair.fair_odds)
    dealt = defaultdict[str, list[float | None]](list)
    for view in (it for it in views if it.market_type == key):
        for item in view.usable:
            if not item.is_contract and fold(item.quote.subject or "") == subject:
                wanted = filter(is_wanted, item.quote.outcomes)
                dealt[item.quote.source] += [own_line(it, item.quote.line) for it in wanted]
    moment["lines"] = {
        source: its[0] for source, its in dealt.items() if len(its) == 1 and its[0] is not None
    }
    return moment
