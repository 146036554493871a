"""`find_edges` lists the offers that beat the fair price, across a slate of games."""

from collections import Counter
from math import inf
from typing import Annotated, NotRequired, Self

from pydantic import Field, model_validator

from oddsdesk.matching.clauses import against_books
from oddsdesk.matching.team_aliases import TeamAliases
from oddsdesk.model.caveats import Caveat
from oddsdesk.model.quotes import own_line
from oddsdesk.model.refusal import Missing
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import MINUTE, Instant, in_words, rfc3339, seconds_since
from oddsdesk.pricing.curves import LineBasis
from oddsdesk.pricing.sharp import sharp_operators
from oddsdesk.services.answers import Answer, Item
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.odds import arguments
from oddsdesk.services.odds.bet_rows import BetRow
from oddsdesk.services.odds.reference import sharp_books
from oddsdesk.services.odds.source_names import SHARP, is_sharp
from oddsdesk.services.odds.wording import as_odds, as_percent
from oddsdesk.services.profile import read_profile
from oddsdesk.services.scans.arguments import OfferScanQuery
from oddsdesk.services.scans.edge_rule import Edge, EdgeRule, Edges, edges_among
from oddsdesk.services.scans.edge_slate import EdgeSlate
from oddsdesk.services.scans.paging import ScanResult
from oddsdesk.services.scans.scan import Scan, run_scan

_AGES_DIFFER_AFTER = 5 * MINUTE
_BEGUN = Caveat(code="started", text="The game has begun, so this price may be gone.")


class EdgesQuery(OfferScanQuery):
    reference: arguments.ReferenceArgument = [SHARP]  # noqa: RUF012
    min_edge_pct: float = Field(1, ge=-100, description="Below 0 lists the best prices anyway.")
    min_odds: arguments.Odds | None = None
    max_odds: Annotated[arguments.Odds | None, Field(description=arguments.ODDS_HELP)] = None
    include_suspect: bool = False

    @property
    def odds_range(self) -> tuple[float, float]:
        return (
            self.min_odds.as_decimal(self.odds_format) if self.min_odds else 1,
            self.max_odds.as_decimal(self.odds_format) if self.max_odds else inf,
        )

    @model_validator(mode="after")
    def _odds_are_in_order(self) -> Self:
        if self.odds_range[0] > self.odds_range[1]:
            raise ValueError("min_odds is longer than max_odds")
        return self


class EdgeRow(BetRow):
    outcome: str
    line: float | None
    """The outcome's own handicap, or the total."""
    source: str
    market_id: str | None
    buy: NotRequired[str]
    """The contract's outcome to buy."""
    quoted_odds: float
    odds: float
    """The odds after fees and commission, at the stake."""
    filled_stake: float | None
    """How much of the stake is known to fill. No feed states a book's limit."""
    fair_odds: float
    edge_pct: float
    basis: LineBasis
    reference: list[str]
    age_seconds: int | None
    caveats: list[Caveat]


def find_edges(context: Context, query: EdgesQuery) -> Answer[list[EdgeRow]]:
    return run_scan(context, query, lambda scan: _search(scan, query))


def edge_rule(context: Context, query: EdgesQuery) -> EdgeRule:
    """Return the rule that these arguments and the caller's profile make."""
    min_odds, max_odds = query.odds_range
    return EdgeRule(
        sources=query.sources,
        stake=query.stake,
        min_edge_pct=query.min_edge_pct,
        min_odds=min_odds,
        max_odds=max_odds,
        max_age_seconds=query.max_age_seconds,
        include_suspect=query.include_suspect,
        commissions=read_profile(context).commissions,
        whole_cents=context.settings.kalshi_whole_cents,
    )


def _search(scan: Scan, query: EdgesQuery) -> ScanResult[EdgeRow]:
    rule = edge_rule(scan.context, query)
    edges, aliases, slate = _read_and_judge(scan, query, rule)
    if scan.refresh_books(slate.listed(edges.contracts)):
        edges, aliases, _ = _read_and_judge(scan, query, rule)
    scan.left_out += edges.left_out
    if edges.found and (count := edges.left_out["unknown_cost"]):
        why = "Their fee or commission is unknown. set_profile takes commissions."
        scan.missing.append(Missing(what=f"{count} possible edge(s)", why=why))
    if edges.found and (count := edges.left_out["other_outcomes"]):
        why = "They differ from most on whether a draw is an outcome. price_bet judges either kind."
        scan.missing.append(Missing(what=f"{count} price(s)", why=why))
    if is_sharp(query.reference):
        for why, count in Counter(filter(None, map(_why_not_sharp, edges.found))).items():
            scan.missing.append(Missing(what=f"a sharp reference for {count} price(s)", why=why))
    if_none = (
        f"No price beats the fair one by {query.min_edge_pct:g}% after fees. A lower min_edge_pct, "
        "even below 0, lists the best prices."
    )
    items = [_item(edge, scan.moment, aliases) for edge in edges.found]
    return scan.result(items, if_none=if_none, meta={"stake": query.stake})


def _why_not_sharp(edge: Edge) -> str | None:
    """Say why the edge is measured against the consensus, if it is."""
    if sharp_books(edge.price.quotes):
        return None
    cause = (
        "They are a sharp source's own, and no other sharp source prices them"
        if source_of(edge.offer.source).operator in sharp_operators()
        else "No sharp source prices them"
    )
    return (
        f"{cause}, so the other sources are the reference. Such an edge may only mean that its "
        "source moved first."
    )


def _read_and_judge(
    scan: Scan, query: EdgesQuery, rule: EdgeRule
) -> tuple[Edges, TeamAliases, EdgeSlate]:
    with scan.read(arguments.ALL_TYPES, query.reference) as (loader, games):
        aliases = loader.linker.db.team_aliases
        slate = EdgeSlate(
            loader,
            games,
            market_type=query.market_type,
            sources=query.sources,
            reference=query.reference,
        )
    return edges_among(slate.markets(VenueSession(scan.context)), rule, scan.moment), aliases, slate


def _item(edge: Edge, moment: Instant, aliases: TeamAliases) -> Item[EdgeRow]:
    (view, subject, outcome, line), offer, price = edge.bet, edge.offer, edge.price
    event = view.event
    row = EdgeRow(
        event_id=event.event_id,
        event=event.name,
        sport=event.sport,
        starts_at=rfc3339(event.starts_at),
        market_type=view.market_type,
        subject=subject,
        outcome=outcome_name(event, outcome),
        line=own_line(outcome, line),
        source=offer.source,
        market_id=None,
        quoted_odds=as_odds(offer.quoted_odds),
        odds=as_odds(edge.odds),
        filled_stake=None,
        fair_odds=as_odds(price.fair_odds),
        edge_pct=as_percent(edge.edge_pct),
        basis=price.basis,
        reference=price.sources,
        age_seconds=None if offer.seen_at is None else seconds_since(offer.seen_at, moment),
        caveats=[caveat.rendered() for caveat in (*offer.caveats, *price.caveats)],
    )
    gap = offer.seen_at - price.seen_at if offer.seen_at else 0
    if abs(gap) > _AGES_DIFFER_AFTER and not any("stale" in it["code"] for it in row["caveats"]):
        older, newer = ("reference", "offer") if gap > 0 else ("offer", "reference")
        text = f"The {older} was seen {in_words(abs(gap))} before the {newer}, and may have moved."
        row["caveats"].append(Caveat(code="ages_differ", text=text))
    if moment >= event.begins_by:
        row["caveats"].append(_BEGUN)
    if offer.order:
        depth, side, purchase = offer.order
        row["market_id"], row["buy"] = depth.contract.market_id, depth.contract.outcomes[side]
        row["filled_stake"] = float(round(purchase.cost, 2)) if depth.is_sized(side) else None
        rules = against_books(aliases.league(event.sport), view.market_type, depth.terms.rules)
        row["caveats"] += [Caveat(code="rules_differ", text=text) for text in rules]
    return Item(row, list(dict.fromkeys([*edge.evidence, *price.evidence])))
