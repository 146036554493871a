"""Renders the templates, and formats their numbers and times."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oddsdesk.model.titles import bet_title, market_title, outcome_title
from oddsdesk.model.venues import VENUES
from oddsdesk.services.display import Display, game_title, source_title, sport_title
from oddsdesk.surfaces.web.page_request import link, turns
from oddsdesk.surfaces.web.wording import label, prose, topic

_NOBODY: dict[str, object] = {
    "page_request": None,
    "query": {},
    "errors": {},
    "open_paths": (),
    "menu": {},
    "section": "",
    "start": "/",
    "path": "",
    "demo": None,
    "problem": None,
}
"""What a template sees where nobody is logged in, as in a chat client's view."""
_UNKNOWN = "\N{EN DASH}"


def _number(value: float | None, form: str = ",.2f") -> str:
    return _UNKNOWN if value is None else format(value, form)


def _exact(value: float | None) -> str:
    """Format a price with two to four places, since a tick can be a tenth of a cent."""
    if value is None:
        return _UNKNOWN
    whole, _, places = f"{value:,.4f}".partition(".")
    return f"{whole}.{places.rstrip('0'):0<2}"


def _amount(value: float | None) -> str:
    return _exact(value).removesuffix(".00")


def _when(display: Display, text: str | None, form: str = "%d %b %Y, %H:%M") -> str:
    written = display.time(text, form) or _UNKNOWN
    return written.removeprefix("0") if form.startswith("%d") else written


def _odds(display: Display, odds: float | None) -> str:
    """Format odds as the reader asks. Decimal ones keep three places, so that columns align."""
    if odds is None or display.odds_format == "decimal":
        return _number(odds, ".3f")
    return display.odds(odds)


def _span(seconds: float | None) -> str:
    if seconds is None:
        return _UNKNOWN
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds:.0f}\N{NO-BREAK SPACE}s"


def _percent(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{round(value, 1) + 0.0:+.1f}%"


def _interval(ends: Sequence[float] | None) -> str:
    return f"{_percent(ends[0])} to {_percent(ends[1])}" if ends else ""


def _slip(display: Display, bet: Mapping[str, Any], offer: Mapping[str, Any]) -> str:
    """Return the address of the slip for an offer, which is a bet at a book or a contract."""
    quoted = offer["quoted_odds"]
    if offer.get("market_id"):
        return link(
            "/slip",
            market_id=offer["market_id"],
            outcome=offer.get("buy"),
            price=round(1 / quoted, 4),
        )
    named = {
        name: bet.get(name) for name in ("event_id", "market_type", "subject", "outcome", "line")
    }
    # An argument of 100 or more could be American, so such decimal odds are written that way.
    odds = offer.get("odds") or quoted
    written = display.odds(odds) if odds < 100 else Display("american").odds(odds)
    return link("/slip", **named, source=offer["source"], odds=written)


@lru_cache(maxsize=16)
def _templates(display: Display) -> Environment:
    """Return the templates, with filters that write times and odds for this reader."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=StrictUndefined,
        finalize=lambda value: _UNKNOWN if value is None else value,
    )
    templates.globals |= {
        "link": link,
        "turns": turns,
        "slip": partial(_slip, display),
        "venues": VENUES,
        "display": display,
    }
    templates.filters |= {
        "number": _number,
        "exact": _exact,
        "amount": _amount,
        "when": partial(_when, display),
        "odds": partial(_odds, display),
        "game": game_title,
        "source": source_title,
        "span": _span,
        "prose": prose,
        "topic": topic,
        "label": label,
        "bet": bet_title,
        "market": market_title,
        "outcome": outcome_title,
        "sport": sport_title,
        "percent": _percent,
        "interval": _interval,
        "words": lambda name: str(name).replace("_", " "),
    }
    return templates


def render(template: str, values: Mapping[str, object], display: Display) -> str:
    return _templates(display).get_template(f"{template}.html").render({**_NOBODY, **values})
