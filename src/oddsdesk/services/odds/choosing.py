"""Resolves a caller's market type, subject, outcome and line to markets, or offers choices."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from oddsdesk.model.events import Event
from oddsdesk.model.markets import (
    H2H,
    OUTRIGHTS,
    SPREADS,
    TOTALS,
    family_of,
    main_market_type,
    market_key,
)
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, SIDES, own_line
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.pricing.assembly import outcome_order
from oddsdesk.services.lookup import outcome_name
from oddsdesk.services.odds.arguments import ALL_TYPES
from oddsdesk.services.odds.lines import MarketLine, contradiction_in, kept_out_notes

_ALSO = {"tie": DRAW, "x": DRAW}


def wanted_types(held: Sequence[str], typed: str | None) -> list[str]:
    """Return the stored market types requested. The default is `h2h`, or outrights for futures."""
    if typed is None:
        return (
            [OUTRIGHTS] if OUTRIGHTS in held and H2H not in held else [t for t in held if t == H2H]
        )
    key = market_key(typed)
    return [market_type for market_type in held if key in (market_type, ALL_TYPES)]


def related_types(held: Sequence[str], typed: str | None) -> list[str]:
    """Return the types requested, their alternate lines, and those that their curve rests on."""
    keys = {main_market_type(key) for key in (*wanted_types(held, typed), market_key(typed or H2H))}
    if keys & {SPREADS, TOTALS}:
        keys |= {H2H, SPREADS, TOTALS}
    return [market_type for market_type in held if main_market_type(market_type) in keys]


def find_types(held: Sequence[str], typed: str | None, moment: Instant) -> list[str]:
    if wanted := wanted_types(held, typed):
        return wanted
    if not held:
        raise Refusal(
            "not_found",
            f"No prices for this event were held at {rfc3339(moment)}. Import some, or call "
            "refresh_odds.",
        )
    raise Refusal(
        "not_found",
        f"This event has no {market_key(typed or H2H)} prices. Name one of these market types.",
        alternatives=[{"market_type": market_type} for market_type in held],
    )


def find_type(held: Sequence[str], typed: str | None, moment: Instant) -> str:
    first, *others = find_types(held, typed, moment)
    if others:
        raise Refusal(
            "invalid_argument",
            "This tool takes one market type.",
            alternatives=[{"market_type": market_type} for market_type in (first, *others)],
        )
    return first


def find_subject(subjects: Iterable[str | None], typed: str | None) -> str | None:
    if typed is None:
        return None
    named = {subject: subject for subject in sorted(filter(None, subjects))}
    return _find_name("subject", typed, named)


def only_subject(subjects: Iterable[str | None], typed: str | None) -> str | None:
    offered = set(subjects)
    if typed is None and len(offered) > 1:
        raise Refusal(
            "invalid_argument",
            "This market type has several subjects. Name one.",
            alternatives=[{"subject": subject} for subject in sorted(filter(None, offered))],
        )
    return find_subject(offered, typed) or next(iter(offered), None)


def is_draw(typed: str) -> bool:
    return _ALSO.get(fold(typed), fold(typed)) == DRAW


def find_outcome(event: Event, outcomes: Iterable[str], typed: str | None) -> str | None:
    if typed is None:
        return None
    offered = sorted(set(outcomes), key=outcome_order)
    side = _ALSO.get(fold(typed), fold(typed))
    if side in SIDES and side in offered:
        return side
    return _find_name("outcome", typed, {key: outcome_name(event, key) for key in offered})


def _find_name(argument: str, typed: str, names: dict[str, str]) -> str:
    """Return the key of the one name that equals the typed text or has all of its words."""
    words = set(fold(typed).split())
    found = [key for key, name in names.items() if fold(name) == fold(typed)]
    found = found or [
        key for key, name in names.items() if words and words <= set(fold(name).split())
    ]
    if len(found) == 1:
        return found[0]
    problem = "fits several" if found else "is not in this market"
    advice = "Name one of these." if names else "Leave it out."
    raise Refusal(
        "invalid_argument" if found else "not_found",
        f"This {argument} {problem}. {advice}",
        alternatives=[{argument: names[key]} for key in found or names],
    )


def narrow(
    event: Event,
    lines: Sequence[MarketLine],
    *,
    subject: str | None,
    outcome: str | None,
    line: float | None,
    main_line: bool,
) -> tuple[list[MarketLine], str | None]:
    """Return the markets that match the arguments, and the outcome that they name."""
    if not lines:
        return [], None
    if named := find_subject((market.subject for market in lines), subject):
        lines = [market for market in lines if market.subject == named]
    side = find_outcome(event, (o for market in lines for o in _outcomes(market)), outcome)
    if side:
        lines = [market for market in lines if side in _outcomes(market)]
    if line is not None:
        wanted = own_line(side or HOME, line)
        if at_line := [market for market in lines if market.line == wanted]:
            return at_line, side
        has_lines = any(market.line is not None for market in lines)
        raise Refusal(
            "not_found" if has_lines else "invalid_argument",
            "No source has this line. Name one of these."
            if has_lines
            else "This market has no line.",
            alternatives=[as_choice(market, side) for market in by_line(lines, side) if has_lines],
        )
    if main_line:
        groups = groupby(lines, key=lambda market: (market.view.market_type, market.subject))
        lines = [next(group) for _, group in groups]
    return list(lines), side


def only_market(
    lines: Sequence[MarketLine],
    side: str | None,
    *,
    or_one_sided: bool = False,
    advice: str = "Name one, or pass main_line=true.",
) -> MarketLine:
    """Return the one live market, or refuse if there are several or none."""
    only_subject((market.subject for market in lines), None)
    live = [market for market in lines if market.usable]
    # A venue lists a whole ladder at once, which makes the books' one line no less clear.
    live = [market for market in live if market.is_at_the_books] or live
    if or_one_sided and not live:
        live = [market for market in lines if market.offered]
    if len(live) > 1:
        raise Refusal(
            "ambiguous_line",
            f"{len(live)} lines are live. {advice}",
            alternatives=[as_choice(market, side) for market in by_line(live, side)],
        )
    if not live:
        cause = contradiction_in(item for market in lines for item in market.quotes)
        raise Refusal(
            "insufficient_reference",
            f"{cause} Check these prices in get_odds, and correct or refresh the wrong one."
            if cause
            else "No usable price stands for this market. get_ticks shows what happened to it.",
            missing=[n for m in lines for n in kept_out_notes(m.view.market_type, m.quotes)],
        )
    return live[0]


def by_line(lines: Iterable[MarketLine], side: str | None) -> list[MarketLine]:
    return sorted(lines, key=lambda market: own_line(side or HOME, market.line) or 0.0)


def as_choice(market: MarketLine, side: str | None) -> dict[str, object]:
    """Return the arguments that would select this market."""
    is_handicap = family_of(market.view.market_type) == "handicap" or AWAY in _outcomes(market)
    side = side or (HOME if is_handicap else OVER if OVER in _outcomes(market) else None)
    choice: dict[str, object] = {"subject": market.subject} if market.subject else {}
    if side:
        choice["outcome"] = outcome_name(market.view.event, side)
    return choice | {
        "line": own_line(side or HOME, market.line),
        "source_count": len(market.usable or market.offered),
    }


def _outcomes(market: MarketLine) -> set[str]:
    return {outcome for item in market.quotes for outcome in item.quote.outcomes}
