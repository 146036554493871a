"""`backtest_edges` says what the rule of `find_edges` would have made."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Annotated, ClassVar, Literal

from pydantic import Field
from typing_extensions import TypedDict

from oddsdesk.model.caveats import Caveat
from oddsdesk.model.events import Event
from oddsdesk.model.markets import market_key
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import DAY, Instant, rfc3339, utc_day
from oddsdesk.pricing.intervals import Settled, max_drawdown, ratio_estimate, return_estimate
from oddsdesk.pricing.settlement import profit_per_unit
from oddsdesk.services.answers import Answer, AnyCase, Item, Pager, Time
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import check_as_of, emptiness, find_game, find_sport, outcome_name
from oddsdesk.services.odds.source_names import check_source_names
from oddsdesk.services.odds.wording import as_interval, as_odds, as_percent
from oddsdesk.services.research.past_edges import PastBet, PastSearch
from oddsdesk.services.scans.edges import EdgesQuery, edge_rule

MAX_GAMES = 50_000
_THRESHOLDS = (1.0, 2.0, 3.0, 5.0, 8.0)
_FEW_GAMES = 300
_MOST_GROUPS = 24
_ODDS_BANDS = ((1.5, "under 1.5"), (2, "1.5 to 2"), (3, "2 to 3"), (5, "3 to 5"), (10, "5 to 10"))

GroupBy = Literal["sport", "source", "market_type", "month", "year", "odds"]
_GROUPS: dict[GroupBy, Callable[[PastBet], str]] = {
    "sport": lambda bet: bet.game.sport,
    "source": lambda bet: bet.source,
    "market_type": lambda bet: bet.market_type,
    "month": lambda bet: utc_day(bet.game.starts_at)[:7],
    "year": lambda bet: utc_day(bet.game.starts_at)[:4],
    "odds": lambda bet: next((name for top, name in _ODDS_BANDS if bet.odds < top), "10 or more"),
}
_ASSUMPTIONS = (
    "Each offer is taken once, at the first moment before the start at which it is such an edge.",
    "Every stake is accepted at once and in full. Books limit winners, and no feed shows that.",
    "CLV is against the reference's closing fair price, without the bet's own source.",
    "Intervals are 95%, and count the bets on one game together.",
)


class BacktestQuery(EdgesQuery):
    include_started: ClassVar[bool] = False  # type: ignore[misc]
    start: Time | None = Field(None, description="Games that start from then.")
    end: Time | None = None
    group_by: Annotated[GroupBy | None, AnyCase] = None
    best_only: bool = Field(
        False, description="One bet on a selection, however many books have it."
    )
    at_close: bool = Field(False, description="Bet at closing prices, where no others are held.")
    limit: int = Field(5, ge=1, le=100, description="Of the bets to list.")


class Performance(TypedDict):
    bets: int
    games: int
    settled: int
    staked: float
    """On the bets that are settled."""
    profit: float
    roi_pct: float | None
    roi_interval: list[float] | None
    clv_pct: float | None
    clv_interval: list[float] | None


class ThresholdRow(Performance):
    min_edge_pct: float


class GroupRow(Performance):
    group: str


class PastBetRow(TypedDict):
    event_id: str
    event: str
    at: str
    market_type: str
    subject: str | None
    outcome: str
    line: float | None
    source: str
    odds: float
    edge_pct: float
    clv_pct: float | None
    result: str | None


class Backtest(Performance):
    edge_pct: float | None
    """The mean edge that the rule claimed."""
    clv_bets: int
    max_drawdown: float
    thresholds: list[ThresholdRow]
    groups: list[GroupRow]
    caveats: list[Caveat]
    assumptions: list[str]
    rows: list[PastBetRow]


def backtest_edges(context: Context, query: BacktestQuery) -> Answer[Backtest]:
    pager = Pager(query, context.clock())
    until = pager.now if query.as_of is None else query.as_of
    games, levels = _games(context, query, until), sorted({*_THRESHOLDS, query.min_edge_pct})
    rule = edge_rule(context, query)._replace(min_edge_pct=levels[0])
    market_type = market_key(query.market_type)
    search = PastSearch(context, rule, market_type, query.reference, query.at_close, until)
    search.run(games)
    if not search.games_priced:
        raise Refusal(
            "not_found",
            f"None of these {len(games):,} game(s) has a price from before its start in this "
            "market. If only closing prices are held, pass at_close=true.",
        )
    by_level = {level: _taken(search.found, level, best_only=query.best_only) for level in levels}
    bets = by_level[query.min_edge_pct]
    page = pager.answer(map(Item, map(_row, bets)), until)
    data = Backtest(
        **_performance(bets),
        edge_pct=as_percent(fmean(bet.edge_pct for bet in bets)) if bets else None,
        clv_bets=sum(bet.clv_pct is not None for bet in bets),
        max_drawdown=round(max_drawdown(_profits_by_game(bets)), 2),
        thresholds=[
            ThresholdRow(min_edge_pct=n, **_performance(its)) for n, its in by_level.items()
        ],
        groups=[],
        caveats=list(_caveats(bets, query)),
        assumptions=list(_ASSUMPTIONS),
        rows=page.data,
    )
    missing = list(_missing(bets, search))
    if query.group_by:
        groups = _groups(bets, _GROUPS[query.group_by])
        data["groups"] = sorted(groups[:_MOST_GROUPS], key=lambda row: row["group"])
        if more := len(groups[_MOST_GROUPS:]):
            missing.append(Missing(what=f"{more} smaller groups", why="Narrow start and end."))
    meta = {"events_searched": search.games_priced, "stake": query.stake}
    meta |= {"left_out": dict(+search.left_out)}  # type: ignore[dict-item]
    return Answer(data, until, missing, search.evidence.values(), meta, page.page)


def _games(context: Context, query: BacktestQuery, until: Instant) -> list[Event]:
    now = context.clock()
    check_as_of(query.as_of, now)
    first = max(query.start or 0, query.starts_after or 0)
    last = min(each for each in (until, query.end, query.starts_before) if each is not None)
    with context.store.read() as db:
        if empty := emptiness(db):
            raise Refusal("not_found", empty[0]["why"])
        held = {totals.source for totals in db.captures.source_totals()}
        check_source_names(db, held, sources=query.sources, reference=query.reference)
        linker, sport = Linker(db, now), query.sport and find_sport(db, query.sport, now)
        if query.event_id:
            events = [find_game(linker, query.event_id)]
        else:
            events = db.events.search(
                now, sport=sport, starts_after=first, starts_before=last, limit=MAX_GAMES + 1
            )
        if len(events) > MAX_GAMES:
            raise Refusal(
                "invalid_argument",
                f"A run takes {MAX_GAMES:,} games. Name a sport, or start and end.",
            )
        games = [it for it in linker.each_once(events) if first <= it.starts_at <= last]
    if not games:
        raise Refusal(
            "not_found", "No game that had begun is held for this. See get_history_coverage."
        )
    # A result is not known until a game is over.
    known_by = until if query.as_of is None else until - DAY // 4
    unknown = {"home_score": None, "away_score": None}
    games = [it if it.starts_at <= known_by else it._replace(**unknown) for it in games]  # type: ignore[arg-type]
    return sorted((it for it in games if it.status != "vanished"), key=lambda it: it.starts_at)


def _taken(found: Sequence[PastBet], level: float, *, best_only: bool) -> list[PastBet]:
    """Return each offer at the first moment at which it reached the level. The best comes first."""
    taken: dict[tuple[object, ...], PastBet] = {}
    for bet in found:
        if bet.edge_pct >= level:
            selection = bet.game.event_id, bet.market_type, bet.subject, bet.outcome, bet.line
            taken.setdefault((*selection, best_only or bet.source), bet)
    return list(taken.values())


def _profit(bet: PastBet) -> float:
    return bet.stake * profit_per_unit(bet.result, bet.odds) if bet.result else 0


def _performance(bets: Sequence[PastBet]) -> Performance:
    settled = [bet for bet in bets if bet.result]
    roi = return_estimate(
        [Settled(bet.game.event_id, _profit(bet), bet.stake, bet.odds) for bet in settled]
    )
    clv = ratio_estimate(
        (bet.game.event_id, bet.clv_pct / 100, 1) for bet in bets if bet.clv_pct is not None
    )
    return Performance(
        bets=len(bets),
        games=len({bet.game.event_id for bet in bets}),
        settled=len(settled),
        staked=round(sum(bet.stake for bet in settled), 2),
        profit=round(sum(map(_profit, settled)), 2),
        roi_pct=roi and as_percent(100 * roi.value),
        roi_interval=as_interval(roi),
        clv_pct=clv and as_percent(100 * clv.value),
        clv_interval=as_interval(clv),
    )


def _profits_by_game(bets: Sequence[PastBet]) -> list[float]:
    profits: dict[str, float] = {}
    for bet in bets:
        profits[bet.game.event_id] = profits.get(bet.game.event_id, 0) + _profit(bet)
    return list(profits.values())


def _groups(bets: Sequence[PastBet], name_of: Callable[[PastBet], str]) -> list[GroupRow]:
    groups: dict[str, list[PastBet]] = {}
    for bet in bets:
        groups.setdefault(name_of(bet), []).append(bet)
    largest_first = sorted(groups.items(), key=lambda each: -len(each[1]))
    return [GroupRow(group=name, **_performance(its)) for name, its in largest_first]


def _caveats(bets: Sequence[PastBet], query: BacktestQuery) -> Iterator[Caveat]:
    if 0 < (games := len({bet.game.event_id for bet in bets if bet.result})) < _FEW_GAMES:
        text = f"Results on {games} game(s) are mostly luck. CLV says more, and sooner."
        yield Caveat(code="small_sample", text=text)
    if untimed := sum(not bet.is_timed for bet in bets):
        text = (
            f"{untimed:,} bet(s) are at prices with no time, which may never have stood beside "
            "their reference. A book that was slow to move then looks like an edge."
        )
        yield Caveat(code="untimed", text=text)
    undated = (bet for bet in bets if bet.is_timed and bet.game.start_is_date_only)
    if late := sum(bet.game.starts_at == bet.game.begins_by < bet.at + DAY for bet in undated):
        text = (
            f"{late:,} bet(s) are from the day of a game whose start has no time, so their prices "
            "may be from play."
        )
        yield Caveat(code="start_unknown", text=text)
    if modelled := sum(bet.is_clv_modelled for bet in bets):
        text = f"For {modelled:,} bet(s) the close was on another line, and is modelled."
        yield Caveat(code="modelled_close", text=text)
    if bets and not query.best_only and len({bet.source for bet in bets}) > 1:
        text = "One selection may be taken at several sources. best_only takes it once."
        yield Caveat(code="several_sources", text=text)
    if bets:
        text = "Picking the best of these thresholds or groups afterwards overstates it."
        yield Caveat(code="selection", text=text)


def _missing(bets: Sequence[PastBet], search: PastSearch) -> Iterator[Missing]:
    if not bets:
        why = f"No price in {search.games_priced:,} game(s) beat the reference by enough."
        if search.left_out["no_reference"]:
            why += f" {search.left_out['no_reference']:,} price(s) had no reference."
        yield Missing(what="bets", why=why)
    if count := sum(not bet.result for bet in bets):
        why = (
            "No score is held, or the market is on a period or a player. They are left out of ROI."
        )
        yield Missing(what=f"the results of {count:,} bet(s)", why=why)
    if count := sum(bet.clv_pct is None for bet in bets):
        why = "The reference has no later closing price for them."
        yield Missing(what=f"the CLV of {count:,} bet(s)", why=why)
    if count := search.left_out["unknown_cost"]:
        why = "Their fee or commission is unknown. set_profile takes commissions."
        yield Missing(what=f"up to {count:,} possible edge(s)", why=why)


def _row(bet: PastBet) -> PastBetRow:
    return PastBetRow(
        event_id=bet.game.event_id,
        event=bet.game.name,
        at=rfc3339(bet.at),
        market_type=bet.market_type,
        subject=bet.subject,
        outcome=outcome_name(bet.game, bet.outcome),
        line=own_line(bet.outcome, bet.line),
        source=bet.source,
        odds=as_odds(bet.odds),
        edge_pct=as_percent(bet.edge_pct),
        clv_pct=None if bet.clv_pct is None else as_percent(bet.clv_pct),
        result=bet.result,
    )
