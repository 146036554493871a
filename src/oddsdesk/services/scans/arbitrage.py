"""`find_arbitrage` lists the sure returns and the middles, across a slate of games."""

from collections import Counter
from decimal import Decimal
from typing import Annotated, ClassVar

from pydantic import Field

from oddsdesk.model.markets import main_market_type, market_key
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import SECOND
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.answers import Answer, AnyCase, Item
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.source_names import SHARP
from oddsdesk.services.profile import read_profile
from oddsdesk.services.scans.arbitrage_rows import ArbitrageRow, game_item
from oddsdesk.services.scans.arguments import OfferScanQuery
from oddsdesk.services.scans.edge_slate import EdgeSlate
from oddsdesk.services.scans.game_arbitrage import ArbitrageRule, GameSearch, Kind
from oddsdesk.services.scans.game_offers import OfferRule, offers_by_score
from oddsdesk.services.scans.paging import ScanResult
from oddsdesk.services.scans.scan import Scan, run_scan

_HOUSE_RULES = Missing(
    what="books' limits and house rules",
    why="No feed carries them. If one leg is refused or voided, as after a postponement, a "
    "retirement or a change of pitcher, the others stand unhedged.",
)


class ArbitrageQuery(OfferScanQuery):
    include_started: ClassVar[bool] = False  # type: ignore[misc]
    """Prices in play change faster than any feed, so they make no arbitrage."""
    kind: Annotated[Kind | None, AnyCase] = None
    stake: float = Field(100, ge=1, le=10**7, description="Dollars over all legs, with fees.")
    min_return_pct: float = Field(
        -5, ge=-25, le=1000, description="Of the worst result but a refund. A middle's is below 0."
    )


def find_arbitrage(context: Context, query: ArbitrageQuery) -> Answer[list[ArbitrageRow]]:
    return run_scan(context, query, lambda scan: _search(scan, query))


def _search(scan: Scan, query: ArbitrageQuery) -> ScanResult[ArbitrageRow]:
    rule = ArbitrageRule(query.kind, Decimal(str(query.stake)), query.min_return_pct)
    items = sorted(_on_games(scan, query, rule), key=lambda item: _rank(item.row))
    if items:
        scan.missing.append(_HOUSE_RULES)
    kinds = Counter(item.row["kind"] for item in items)
    meta = {"stake": query.stake, "arbitrages": kinds["arbitrage"], "middles": kinds["middle"]}
    return scan.result(items, if_none=_none_found(query), meta=meta)


def _none_found(query: ArbitrageQuery) -> str:
    least = f"{query.min_return_pct:g}% or more at worst"
    if query.min_return_pct > 0 or query.kind == "middle":
        return f"No {query.kind or 'arbitrage or middle'} returns {least}, after fees."
    return "There is no arbitrage after fees" + (
        "." if query.kind else f", and no middle of {least}."
    )


def _rank(row: ArbitrageRow) -> tuple[object, ...]:
    """Put arbitrages first, by their sure return, and then middles by their expected return."""
    worst = row.get("decided_return_pct", row["return_pct"])
    expected = worst if row["kind"] == "arbitrage" else row.get("expected_return_pct")
    return (
        row["kind"],
        expected is None,
        -(expected or 0),
        -worst,
        row["starts_at"],
        row["event_id"],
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
    key, seconds = main_market_type(market_key(query.market_type)), query.max_age_seconds
    offer_rule = OfferRule(
        moment=scan.moment,
        max_age=STALE_AFTER if seconds is None else seconds * SECOND,
        market_type=None if key == ALL_TYPES else key,
        sources=query.sources,
        commissions=read_profile(scan.context).commissions,
        whole_cents=scan.context.settings.kalshi_whole_cents,
    )
    search, markets = GameSearch(rule), slate.markets(VenueSession(scan.context))
    for on in offers_by_score(markets, aliases, offer_rule, search.left_out):
        search.add(on)
    return search, slate
