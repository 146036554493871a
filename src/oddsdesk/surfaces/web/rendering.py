"""Renders the templates, and formats their numbers and times."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from oddsdesk.model.venues import VENUES
from oddsdesk.services.display import Display, game_title, source_title
from oddsdesk.surfaces.web.page_request import PageRequest, link

_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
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


def _prose(message: str) -> Markup:
    """Escape a message as HTML, showing the commands between its backticks as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(message))))


@lru_cache(maxsize=16)
def _templates(display: Display) -> Environment:
    """Return the templates, with filters that write times and odds for this reader."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: _UNKNOWN if value is None else value,
    )
    templates.globals |= {"link": link, "venues": VENUES, "display": display}
    templates.filters |= {
        "number": _number,
        "exact": _exact,
        "amount": _amount,
        "when": partial(_when, display),
        "odds": partial(_odds, display),
        "game": game_title,
        "source": source_title,
        "span": _span,
        "prose": _prose,
        "words": lambda name: str(name).replace("_", " "),
    }
    return templates


def page_response(template: str, values: Mapping[str, object], status: int = 200) -> Response:
    asked = values["page_request"]
    display = asked.display if isinstance(asked, PageRequest) else Display()
    text = _templates(display).get_template(f"{template}.html").render(values)
    return HTMLResponse(text.encode(errors="replace"), status, _HEADERS)
