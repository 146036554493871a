"""Rewrites the tools' messages, which are written for agents, in the words of the pages."""

import re
from collections.abc import Callable

from markupsafe import Markup, escape

from oddsdesk.model.feeds import ODDS_FEEDS
from oddsdesk.model.sources import source_key, source_of, source_title
from oddsdesk.model.sports import sport_names
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.titles import market_title
from oddsdesk.model.venues import VENUES
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.display import ContractName, Display, sport_title
from oddsdesk.surfaces.web.formats import when
from oddsdesk.surfaces.web.forms import faults_in

_KEY = re.compile(r"(?<![\w:/-])(?:h2h\w*|[a-z]+(?:_[a-z0-9]+)+(?:=true)?)(?![\w/-]|\.\w)")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")
_MARKET_ID = re.compile(rf"\b(?:{'|'.join(VENUES)}):[\w.-]*\w")


def prose(display: Display, message: str) -> Markup:
    """Escape a message as HTML. Commands between backticks are shown as code, and not reworded."""
    if faults := faults_in(message):
        message = " ".join(
            f"{_label(name)}: {why}" if name else why for name, why in faults.items()
        )
    pieces = re.split("`([^`]+)`", message)
    return Markup("").join(
        Markup("<code>{}</code>").format(piece) if n % 2 else escape(_reworded(display, piece))
        for n, piece in enumerate(pieces)
    )


def sentence(display: Display, message: str) -> Markup:
    return prose(display, _capitalised(message) if not _KEY.match(message) else message)


def topic(
    display: Display, what: str, contract: Callable[[str], ContractName] | None = None
) -> str:
    """Write what a note is about, which is often a source's key or has a market's id."""
    if (source := source_of(what)).is_known:
        return source.title
    if contract and _MARKET_ID.search(what):
        return _capitalised(_MARKET_ID.sub(lambda found: f"“{contract(found[0]).label}”", what))
    return _capitalised(_reworded(display, what).replace("_", " "))


def source_name(source: str) -> str:
    """Return a source's title. One that is not known has its key written as words."""
    title = source_title(source)
    return _capitalised(title.replace("_", " ")) if "_" in title else title


def feed_title(feed: str) -> str:
    return ODDS_FEEDS[feed].title if feed in ODDS_FEEDS else source_name(feed)


def typed_source(source: str) -> str:
    """Return a source's title for a field, unless that would be read back as another key."""
    title = source_title(source)
    return title if source_key(title) == source else source


def marked(text: str, phrase: str) -> Markup:
    """Escape an excerpt as HTML, and mark each word of a phrase such as "Ferry / Boat" in it."""
    forms = [re.escape(form.strip()) for form in phrase.split("/") if form.strip()]
    if not forms:
        return escape(text)
    pieces = re.split(rf"(?i)\b((?:{'|'.join(forms)})(?:e?s)?)\b", text)
    return Markup("").join(
        Markup("<mark>{}</mark>").format(piece) if n % 2 else piece
        for n, piece in enumerate(pieces)
    )


def _label(name: str) -> str:
    return _capitalised(_words().get(name, name.replace("_", " ")).removeprefix("the "))


def _reworded(display: Display, text: str) -> str:
    text = _TIME.sub(lambda found: _local(display, found[0]), text)

    def in_words(found: re.Match[str]) -> str:
        key, before = found[0], text[: found.start()]
        if key.startswith("h2h"):
            return market_title(key).lower()
        if key in sport_names():
            return sport_title(key)
        no_page = "your agent" if key in OPERATIONS else None
        if words := _words().get(key.removesuffix("=true"), no_page):
            return _capitalised(words) if not before or before.endswith(". ") else words
        return source.title if (source := source_of(key)).is_known else key

    return _KEY.sub(in_words, text)


def _local(display: Display, time: str) -> str:
    try:
        return when(display, time)
    except (ValueError, OverflowError):  # A refusal may quote a time that was mistyped.
        return time


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _words() -> dict[str, str]:
    words: dict[str, str] = shipped_table(__package__, "wording.toml")["words"]
    return words
