"""Normalises names that people and feeds spell differently."""

import hashlib
import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[\W_]+")
_APOSTROPHES = re.compile("['\u2019]")


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Return the text as lower-case words without accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", _APOSTROPHES.sub("", text).casefold())
    if not decomposed.isascii():
        decomposed = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return _SEPARATORS.sub(" ", decomposed).strip()


def as_key(text: str) -> str:
    return fold(text).replace(" ", "_")


def tidy(text: str) -> str:
    """Return a name for display, with composed accents, single spaces and no control codes."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return spaced if spaced.isprintable() else "".join(filter(str.isprintable, spaced))


def event_id_of(feed: str, feed_key: str) -> str:
    """Derive an event's id from its feed's key. Users hold these ids, so this must not change."""
    return "evt_" + hashlib.sha256(f"{feed}\n{feed_key}".encode()).hexdigest()[:16]
