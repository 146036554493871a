"""Sorts a slate's prices by the score that settles them, and drops those that cannot be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from oddsdesk.matching.clauses import against_books, counts_overtime, tie_pays_half
from oddsdesk.matching.team_aliases import League, TeamAliases
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, TOTALS, family_of
from oddsdesk.model.profile import commission_pct
from oddsdesk.model.quotes import AWAY, DRAW, HOME, NO, OVER, UNDER, YES, CurrentQuote
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant
from oddsdesk.pricing.arbitrage.covers import ScoreOffer
from oddsdesk.pricing.arbitrage.offers import ContractOffer, OddsOffer
from oddsdesk.pricing.caveats import PriceCaveat, age_caveats, price_caveats
from oddsdesk.pricing.commission import net_caveats
from oddsdesk.pricing.curves import LineBet
from oddsdesk.pricing.curves.prices import ScoreKind
from oddsdesk.pricing.screening import STALE_AFTER
from oddsdesk.services.odds.bet_prices import BetPrices
from oddsdesk.services.odds.source_names import is_shown
from oddsdesk.services.scans.edge_slate import EdgeMarket

_LAY, _DRAW_NO_BET, _THREE_WAY = "_lay", "draw_no_bet", "_3_way"
_YES_OR_NO = {YES: OVER, NO: UNDER}
_CAN_BE_TAKEN = (None, "one_sided", "different_outcomes")
"""A quote that is kept out of the fair price for one of these reasons is still a real price."""
_HALF, _NOTHING = Decimal("0.5"), Decimal(0)


class OfferRule(NamedTuple):
    moment: Instant
    max_age: int
    market_type: str | None = None
    sources: Sequence[str] | None = None
    commissions: Mapping[str, float] = {}
    whole_cents: bool = False


class Score(NamedTuple):
    """A number that settles bets. Only bets on the same one can hedge each other."""

    kind: ScoreKind
    scope: str
    """What a market's key says beyond its family, such as a period or a statistic."""
    subject: str | None = None
    is_unusual: bool = False
    """Whether overtime counts differently from how the sport's books usually count it."""


class ScoreOffers(NamedTuple):
    event: Event
    score: Score
    can_tie: bool
    offers: list[ScoreOffer]
    prices: BetPrices


def offers_by_score(
    markets: Iterable[EdgeMarket], aliases: TeamAliases, rule: OfferRule, left_out: Counter[str]
) -> Iterator[ScoreOffers]:
    """Yield the offers on each score of each game, and count the prices that are left out."""
    for event, its in groupby(markets, key=lambda market: market.view.event):
        game = _Game(list(its), aliases.league(event.sport), rule, left_out)
        for score, offers in game.offers().items():
            yield ScoreOffers(event, score, game.can_tie(score), offers, game.prices)


class _Game:
    def __init__(
        self, markets: list[EdgeMarket], league: League, rule: OfferRule, left_out: Counter[str]
    ) -> None:
        self._markets = {market.view.market_type: market for market in markets}
        self._event, self.prices = markets[0].view.event, markets[0].prices
        self._league, self._rule, self._left_out = league, rule, left_out
        self._is_described = league.has_draws or league.ties or bool(league.teams)
        # A book that prices a draw where a game is played out, as in hockey, stops at regulation.
        winner = self._markets[H2H].view.quotes if H2H in self._markets else []
        self._regulation_books = {
            item.quote.source
            for item in winner
            if DRAW in item.quote.outcomes and not league.has_draws
        }

    def can_tie(self, score: Score) -> bool:
        """Whether the score may end level, which is assumed unless the league says otherwise."""
        league = self._league
        if score.scope not in ("", H2H) or score.is_unusual or league.has_draws or league.ties:
            return True
        if league.sides == "people":
            return score.scope != H2H
        return not (league.teams and self._event.sport == league.key)

    def offers(self) -> dict[Score, list[ScoreOffer]]:
        by_score: dict[Score, list[ScoreOffer]] = {}
        for key, market in self._markets.items():
            if self._rule.market_type in (None, key.removesuffix(_LAY)):
                for score, each in (*self._contracts(market), *self._quotes(market)):
                    by_score.setdefault(score, []).append(each)
        return {score: self._current(offers) for score, offers in by_score.items()}

    def _current(self, offers: list[ScoreOffer]) -> list[ScoreOffer]:
        """Keep the recent prices, less any that a feed has long stopped repeating."""
        recent = [it for it in offers if self._rule.moment - it.offer.seen_at <= self._rule.max_age]
        newest = max(
            (it.offer.seen_at for it in offers if isinstance(it.offer, OddsOffer)), default=0
        )
        current = [each for each in recent if newest - each.offer.seen_at <= STALE_AFTER]
        self._left_out.update(stale=len(offers) - len(recent), outdated=len(recent) - len(current))
        return current

    def _quotes(self, market: EdgeMarket) -> Iterator[tuple[Score, ScoreOffer]]:
        key = market.view.market_type.removesuffix(_LAY)
        is_lay = key != market.view.market_type
        direct = {(d.contract.venue, line.line) for line, its in market.contracts for d in its}
        for item in market.view.quotes:
            quote = item.quote
            if item.is_contract or (source_of(quote.source).brand, quote.line) in direct:
                continue
            if not is_shown(quote.source, self._rule.sources):
                continue
            back = self._back_of(item, key) if is_lay else item
            if back is None or back.reason not in _CAN_BE_TAKEN:
                if back and back.reason in ("stale", "suspect"):
                    reason = "outdated" if back.reason == "stale" else "suspect"
                    self._left_out[reason] += len(quote.odds)
                continue
            has_draw = DRAW in back.quote.outcomes
            is_unusual = quote.source in self._regulation_books
            backed_at = dict(zip(back.quote.outcomes, back.quote.odds, strict=True))
            for outcome, odds in zip(quote.outcomes, quote.odds, strict=True):
                bet = _bet(key, outcome, quote.line, has_draw=has_draw)
                if bet is None or outcome not in backed_at:
                    continue
                if is_lay and odds <= backed_at[outcome]:
                    self._left_out["suspect"] += 1
                    continue
                score = self._score(key, bet, quote.subject, is_unusual=is_unusual)
                yield score, ScoreOffer(self._offer(item, odds, is_lay), bet, key, outcome)

    def _back_of(self, lay: CurrentQuote, key: str) -> CurrentQuote | None:
        """Return the exchange's prices to back. They were validated, as lay prices are not."""
        market, wanted = (
            self._markets.get(key),
            (lay.quote.source, lay.quote.line, lay.quote.subject),
        )
        backs = market.view.quotes if market else ()
        return next(
            (it for it in backs if (it.quote.source, it.quote.line, it.quote.subject) == wanted),
            None,
        )

    def _offer(self, item: CurrentQuote, odds: float, is_lay: bool) -> OddsOffer:
        source, rule = item.quote.source, self._rule
        is_net = source_of(source).kind == "book" and not is_lay
        rate = 0.0 if is_net else commission_pct(source, rule.commissions)
        caveats = price_caveats(item, moment=rule.moment, starts_at=self._event.starts_at)
        return OddsOffer(
            source=source,
            quoted_odds=odds,
            is_lay=is_lay,
            commission_pct=rate,
            seen_at=item.quote.seen_at,
            caveats=net_caveats(caveats),
            evidence=item.snapshot.captures,
        )

    def _contracts(self, market: EdgeMarket) -> Iterator[tuple[Score, ScoreOffer]]:
        key, league, rule = market.view.market_type, self._league, self._rule
        for line, depths in market.contracts:
            suspects = {item.quote.source for item in line.quotes if item.reason == "suspect"}
            for depth in depths:
                sides = [side for side in (0, 1) if depth.asks(side) and depth.asks(side)[0].price]
                if depth.contract.venue in suspects:
                    self._left_out["suspect"] += len(sides)
                    continue
                rules, has_draw = depth.terms.rules, None in depth.pays_on
                is_unusual = counts_overtime(rules) is league.has_draws or (
                    has_draw and not (league.has_draws or league.ties)
                )
                caveats = [
                    *age_caveats(
                        depth.seen.at, moment=rule.moment, starts_at=self._event.starts_at
                    ),
                    *(PriceCaveat("rules_differ", it) for it in against_books(league, key, rules)),
                ]
                # Where the rules do not say what a tie pays, the worst result is that it pays 0.
                on_a_tie = _HALF if tie_pays_half(rules) else _NOTHING
                for side in sides:
                    is_lay = depth.pays_on[side] is None
                    outcome = depth.pays_on[side] or depth.pays_on[1 - side] or ""
                    bet = _bet(key, outcome, line.line, has_draw=has_draw)
                    if bet and (line.line is None or line.line % 1 == 0.5):
                        offer = ContractOffer(
                            depth, side, is_lay, on_a_tie, rule.whole_cents, caveats
                        )
                        score = self._score(key, bet, None, is_unusual=is_unusual)
                        yield score, ScoreOffer(offer, bet, key, outcome)

    def _score(self, key: str, bet: LineBet, subject: str | None, *, is_unusual: bool) -> Score:
        if bet.line is not None and family_of(key) == "other":
            return Score(bet.kind, key, subject, is_unusual)
        name = key.replace(_DRAW_NO_BET, H2H)
        if self._league.has_draws:
            name = name.replace(_THREE_WAY, "")
        # In tennis the winner is decided by sets and a handicap by games, so they are two scores.
        is_one_score = self._is_described and self._league.sides != "people"
        families = (SPREADS, TOTALS, H2H) if is_one_score else (SPREADS, TOTALS)
        scope = "_".join(word for word in name.split("_") if word not in families)
        return Score(bet.kind, scope, subject, is_unusual)


def _bet(key: str, outcome: str, line: float | None, *, has_draw: bool) -> LineBet | None:
    """Return the bet as one on a margin or a total, or None if no single score settles it.

    Yes and No are over and under a half, on a count that is 1 if the thing happens.
    """
    family = family_of(key.replace(_DRAW_NO_BET, H2H))
    if outcome in _YES_OR_NO and line is None:
        bet = LineBet(TOTALS, _YES_OR_NO[outcome], 0.5)
    elif outcome in (OVER, UNDER):
        bet = LineBet(TOTALS, outcome, line)
    elif outcome in (HOME, DRAW, AWAY) and family in ("winner", "handicap"):
        bet = LineBet(H2H if family == "winner" else SPREADS, outcome, line, has_draw)
    else:
        return None
    return bet if bet.is_valid else None
