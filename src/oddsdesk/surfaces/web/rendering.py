"""Renders the templates, with the filters that they use."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from oddsdesk.model.titles import bet_title, market_title, outcome_title
from oddsdesk.model.venues import VENUES
from oddsdesk.services.display import Display, game_title, sport_title
from oddsdesk.surfaces.web import formats
from oddsdesk.surfaces.web.links import link, slip_link, turns
from oddsdesk.surfaces.web.wording import (
    feed_title,
    marked,
    prose,
    sentence,
    source_name,
    topic,
    typed_source,
)

_NOBODY: dict[str, object] = {
    "page_request": None,
    "query": {},
    "errors": {},
    "contract": None,
    "open_paths": (),
    "menu": {},
    "section": "",
    "start": "/",
    "path": "",
    "demo": None,
    "problem": None,
}
"""What a template sees where nobody is logged in, as in a chat client's view."""


def _in_order_of(outcomes: Sequence[Mapping[str, Any]], game: Mapping[str, Any]) -> list[object]:
    """Put the away side first where the game's title does."""
    is_swapped = outcomes and outcomes[0]["name"] == game["home"] and " @ " in game_title(game)
    return list(reversed(outcomes) if is_swapped else outcomes)


@lru_cache(maxsize=16)
def _templates(display: Display) -> Environment:
    """Return the templates, with filters that write times and odds for this reader."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        lstrip_blocks=True,
        auto_reload=False,
        undefined=StrictUndefined,
        finalize=lambda value: formats.UNKNOWN if value is None else value,
    )
    templates.globals |= {
        "link": link,
        "turns": turns,
        "slip": partial(slip_link, display),
        "venues": VENUES,
        "display": display,
    }
    templates.filters |= {
        "number": formats.number,
        "exact": formats.exact,
        "amount": formats.amount,
        "when": partial(formats.when, display),
        "odds": partial(formats.odds, display),
        "game": game_title,
        "in_order_of": _in_order_of,
        "source": source_name,
        "span": formats.span,
        "prose": partial(prose, display),
        "sentence": partial(sentence, display),
        "topic": partial(topic, display),
        "feed": feed_title,
        "typed_source": typed_source,
        "marked": marked,
        "bet": bet_title,
        "market": market_title,
        "outcome": outcome_title,
        "sport": sport_title,
        "percent": formats.percent,
        "interval": formats.interval,
        "words": lambda name: str(name).replace("_", " "),
    }
    return templates


def render(template: str, values: Mapping[str, object], display: Display) -> str:
    return _templates(display).get_template(f"{template}.html").render({**_NOBODY, **values})
