"""`find_arbitrage` lists the sure returns and the middles, on games and on other questions."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from oddsdesk.model.markets import main_market_type, market_key
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.time import SECOND
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.answers import Answer, AnyCase, Item, Text
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.markets.finding import held_event
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.source_names import SHARP, check_source_names
from oddsdesk.services.profile import read_profile
from oddsdesk.services.scans.arbitrage_rows import ArbitrageRow, game_item
from oddsdesk.services.scans.arguments import OfferScanQuery
from oddsdesk.services.scans.edge_slate import EdgeSlate
from oddsdesk.services.scans.game_arbitrage import ArbitrageRule, GameSearch, Kind
from oddsdesk.services.scans.game_offers import OfferRule, offers_by_score
from oddsdesk.services.scans.hedge_rows import hedge_item
from oddsdesk.services.scans.hedge_search import HedgeRule
from oddsdesk.services.scans.paging import ScanResult
from oddsdesk.services.scans.question_arbitrage import QuestionSearch
from oddsdesk.services.scans.scan import Scan, run_scan

_BRIEF_WAIT_SECONDS, _WAIT_SECONDS = 3.0, 20.0
"""A call waits this long for matching: briefly where it has games to show."""
_HOUSE_RULES = Missing(
    what="books' limits and house rules",
    why="No feed carries them. If one leg is refused or voided, as after a postponement, a "
    "retirement or a change of pitcher, the others stand unhedged.",
)


class ArbitrageQuery(OfferScanQuery):
    include_started: ClassVar[bool] = False  # type: ignore[misc]
    """Prices in play change faster than any feed, so they make no arbitrage."""
    kind: Annotated[Literal[Kind, "gap"] | None, AnyCase] = Field(
        None, description="gap: where the venues disagree most on one question, profit or not."
    )
    category: Text | None = Field(None, description="Only questions with this tag, as Politics.")
    include_likely: bool = False
    stake: float = Field(100, ge=1, le=10**7, description="Dollars over all legs, with fees.")
    min_return_pct: float = Field(
        -5, ge=-25, le=1000, description="Of the worst result but a refund. A middle's is below 0."
    )

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        if self.is_of_games and self.is_of_questions:
            raise ValueError(
                "category and kind=gap search the venues' present prices beyond games, so they "
                "take no sport, market_type, start, as_of or kind=middle"
            )
        return self

    @property
    def is_of_games(self) -> bool:
        stated = self.sport, self.starts_after, self.starts_before, self.as_of
        return any(stated) or self.kind == "middle" or market_key(self.market_type) != ALL_TYPES

    @property
    def least_return_pct(self) -> float:
        """A disagreement is listed whatever it would cost to trade, unless a floor is stated."""
        is_stated = "min_return_pct" in self.model_fields_set
        return -100 if self.kind == "gap" and not is_stated else self.min_return_pct

    @property
    def is_of_questions(self) -> bool:
        return bool(self.category) or self.kind == "gap"


def find_arbitrage(context: Context, query: ArbitrageQuery) -> Answer[list[ArbitrageRow]]:
    return run_scan(context, query, lambda scan: _search(scan, query))


def _search(scan: Scan, query: ArbitrageQuery) -> ScanResult[ArbitrageRow]:
    stake, items, meta = Decimal(str(query.stake)), [], dict[str, object](stake=query.stake)
    question = _question_named(scan, query.event_id) if query.event_id else None
    is_a_game = query.event_id is not None and question is None
    if is_a_game and query.is_of_questions:
        raise Refusal("invalid_argument", "This is a game. get_board has its prices side by side.")
    if query.is_of_games or is_a_game or not (query.is_of_questions or query.event_id):
        kind = None if query.kind == "gap" else query.kind
        items = _on_games(scan, query, ArbitrageRule(kind, stake, query.min_return_pct))
        scan.missing += [_HOUSE_RULES] if items else []
    if not (query.is_of_games or is_a_game):
        items += _on_questions(scan, query.model_copy(update={"event_id": question}), stake, meta)
    items.sort(key=lambda item: _rank(item.row, by_gap=query.kind == "gap"))
    kinds = Counter(item.row["kind"] for item in items)
    meta |= {"arbitrages": kinds["arbitrage"], "middles": kinds["middle"]}
    return scan.result(items, if_none=_none_found(query), meta=meta)


def _question_named(scan: Scan, typed: str) -> str | None:
    """Return the id of the venue's event that is named, unless it is a game."""
    if (held := held_event(scan.context, typed)) is None:
        return None
    with scan.context.store.read() as db:
        return None if Linker(db, scan.now).find(held.event.event_id) else held.event.event_id


def _on_questions(
    scan: Scan, query: ArbitrageQuery, stake: Decimal, meta: dict[str, object]
) -> list[Item[ArbitrageRow]]:
    scan.sync()
    with scan.context.store.read() as db:
        check_source_names(db, set(), sources=query.sources, reference=None)
    rule = HedgeRule(
        category=query.category,
        event_id=query.event_id,
        sources=query.sources,
        include_likely=query.include_likely,
        wants_gaps=query.kind == "gap",
        min_return_pct=query.least_return_pct,
    )
    is_an_aside = scan.has_games and not query.include_likely
    search = QuestionSearch(scan, rule, stake, _max_age(query))
    finds, searched = search.run(_BRIEF_WAIT_SECONDS if is_an_aside else _WAIT_SECONDS)
    meta |= {"pairs_searched": searched.pairs, "sets_searched": searched.events}
    if searched.pairs or searched.events or not (scan.has_games or scan.left_out.total()):
        scan.also_searched += [f"{searched.pairs} matched pair(s)"]
        scan.also_searched += [f"{searched.events} ladder(s) or set(s)"] * (not rule.wants_gaps)
    return [hedge_item(find, stake, scan.moment) for find in finds]


def _max_age(query: ArbitrageQuery) -> int:
    return STALE_AFTER if query.max_age_seconds is None else query.max_age_seconds * SECOND


def _none_found(query: ArbitrageQuery) -> str:
    if query.least_return_pct == -100:
        return "No matched pair has a bid and an ask at both venues that differ."
    least = f"{query.min_return_pct:g}% or more at worst"
    if query.min_return_pct > 0 or query.kind in ("middle", "gap"):
        return f"No {query.kind or 'arbitrage or middle'} returns {least}, after fees."
    return "There is no arbitrage after fees" + (
        "." if query.kind else f", and no middle of {least}."
    )


def _rank(row: ArbitrageRow, *, by_gap: bool) -> tuple[object, ...]:
    """Put arbitrages first, by their sure return, and then middles by their expected return."""
    worst = row.get("decided_return_pct", row["return_pct"])
    expected = worst if row["kind"] == "arbitrage" else row.get("expected_return_pct")
    return (
        -(row.get("gap") or 0) if by_gap else row["kind"],
        expected is None,
        -(expected or 0),
        -worst,
        row["starts_at"] or "",
        row["event_id"] or "",
    )


def _on_games(scan: Scan, query: ArbitrageQuery, rule: ArbitrageRule) -> list[Item[ArbitrageRow]]:
    search, slate = _read_and_search(scan, query, rule)
    if scan.refresh_books(slate.listed(search.contracts)):
        search, _ = _read_and_search(scan, query, rule)
    scan.left_out.update(search.left_out, begun=scan.left_out.pop("started"))
    if count := search.without_cost.total():
        sources = ", ".join(sorted(frozenset().union(*search.without_cost)))
        why = f"The fee or commission at {sources} is unknown. set_profile takes commissions."
        scan.missing.append(Missing(what=f"{count} possible arbitrage(s)", why=why))
    return [game_item(find, rule.stake, scan.moment) for find in search.found]


def _read_and_search(
    scan: Scan, query: ArbitrageQuery, rule: ArbitrageRule
) -> tuple[GameSearch, EdgeSlate]:
    with scan.read(ALL_TYPES) as (loader, games):
        aliases = loader.linker.db.team_aliases
        slate = EdgeSlate(
            loader, games, market_type=ALL_TYPES, sources=query.sources, reference=[SHARP]
        )
    key = main_market_type(market_key(query.market_type))
    offer_rule = OfferRule(
        moment=scan.moment,
        max_age=_max_age(query),
        market_type=None if key == ALL_TYPES else key,
        sources=query.sources,
        commissions=read_profile(scan.context).commissions,
        whole_cents=scan.context.settings.kalshi_whole_cents,
    )
    search, markets = GameSearch(rule), slate.markets(VenueSession(scan.context))
    for on in offers_by_score(markets, aliases, offer_rule, search.left_out):
        search.add(on)
    return search, slate
