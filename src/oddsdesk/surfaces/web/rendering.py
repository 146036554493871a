"""Renders the templates, and formats their numbers and times."""

import re
from collections.abc import Mapping
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse, Response

from oddsdesk.model.venues import VENUES
from oddsdesk.surfaces.web.page_request import link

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


def _when(text: str | None, form: str = "%d %b %Y, %H:%M") -> str:
    written = format(datetime.fromisoformat(text), form) if text else _UNKNOWN
    return written.removeprefix("0") if form.startswith("%d") else written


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


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: _UNKNOWN if value is None else value,
)
_templates.globals |= {"link": link, "venues": VENUES}
_templates.filters |= {
    "number": _number,
    "exact": _exact,
    "amount": _amount,
    "when": _when,
    "span": _span,
    "prose": _prose,
    "words": lambda name: str(name).replace("_", " "),
}


def page_response(template: str, values: Mapping[str, object], status: int = 200) -> Response:
    text = _templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(text.encode(errors="replace"), status, _HEADERS)
