"""Parses a phrase as a venue writes it, and lists every run of words that counts as it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from oddsdesk.model.contracts import Venue
from oddsdesk.model.speech import Phrase, WordForm
from oddsdesk.model.venues import PhraseRules, profile_of
from oddsdesk.speech.english import SHORTEST_PART, listed, other_spellings, plurals_of
from oddsdesk.speech.numbers import ordinal
from oddsdesk.speech.words import HYPHENATED, PART, Word, phrase_words, plain

MAX_WORDS = 12
MAX_ALTERNATIVES = 12

WordForms = dict[str, WordForm]
"""Maps the keys allowed at one place of a phrase to the word form that each is."""
Spelling = tuple[WordForms, ...]

_TIMES = re.compile(
    r"\(?\s*\b(?:at least (\d{1,4})|(\d{1,4}) ?(?:\+|or more)) ?times?\s*\)?\s*$", re.IGNORECASE
)
_OTHER_THRESHOLD = re.compile(
    r"\([^()]*\d[^()]*\)$|\s(\d+ ?\+|x\d+)( \w+)?$|\+ ?times$", re.IGNORECASE
)
_QUOTED = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]')
# Between digits a slash is part of the term, as in 9/11.
_SLASH = re.compile(r"(?<!\d)/|/(?!\d)")


@lru_cache(maxsize=4096)  # A live transcript reads its watched phrases at every segment.
def read_phrase(written: str, venue: Venue | None = None) -> Phrase:
    """Read a phrase by the venue's usual rules, or the default ones. Raises ValueError."""
    text, required = " ".join(plain(written).split()), 1
    if times := _TIMES.search(text):
        text, required = text[: times.start()], int(times[1] or times[2])
    if _OTHER_THRESHOLD.search(text):  # Counted as words, it would never be said.
        raise ValueError("it seems to end in a threshold, which is written (3+ times)")
    terms = [term for each in _QUOTED.findall(text) or [text] for term in _SLASH.split(each)]
    alternatives = tuple(dict.fromkeys(t.strip(" ,") for t in terms if phrase_words(t)))
    if not alternatives:
        raise ValueError("it has no word in it")
    if required < 1:
        raise ValueError("it must be said at least once")
    if len(alternatives) > MAX_ALTERNATIVES:
        raise ValueError(f"it has more than {MAX_ALTERNATIVES} alternatives")
    if any(len(phrase_words(each)) > MAX_WORDS for each in alternatives):
        raise ValueError(f"it is longer than {MAX_WORDS} words")
    rules = profile_of(venue).phrases if venue else PhraseRules()
    return Phrase(
        alternatives,
        required,
        ordinals=rules.ordinals,
        closed_compounds=rules.closed_compounds,
        full_name_once=rules.full_name_once,
    )


def terms_of(phrase: Phrase) -> list[str]:
    """Return each alternative, spelled so that the same words compare equal."""
    return [" ".join(w.keys[0] for w in phrase_words(each)) for each in phrase.alternatives]


def in_words(phrase: Phrase) -> str:
    """Describe the rule by which the phrase is counted."""
    forms = {
        "plurals and possessives": phrase.plurals,
        "hyphenated and open compounds": True,
        "closed compounds": phrase.closed_compounds,
        "ordinals of a number": phrase.ordinals,
        "other inflections": False,
    }
    counted = ", ".join(name for name, counts in forms.items() if counts)
    left_out = ", ".join(name for name, counts in forms.items() if not counts)
    once = phrase.full_name_once and len(phrase.alternatives) > 1
    return f"Counted: the exact words, {counted}. Not counted: {left_out}." + (
        " A full name counts once." if once else ""
    )


@lru_cache(maxsize=4096)
def spellings_of(phrase: Phrase) -> tuple[Spelling, ...]:
    """Return every spelling that counts, longest first, which is the order they are tried in."""
    terms = [phrase_words(each) for each in phrase.alternatives]
    spellings = [_as_written(words, phrase) for words in terms]
    if phrase.full_name_once:
        spellings += [
            ({first[0].keys[0]: "full_name"}, *_as_written(last, phrase))
            for first, last in combinations(terms, 2)
            if len(first) == 1
        ]
    spellings += [spelling for words in terms for spelling in _respaced(words, phrase)]
    return tuple(sorted(spellings, key=len, reverse=True))


def _as_written(words: Sequence[Word], phrase: Phrase) -> Spelling:
    places: list[WordForms] = []
    for at, word in enumerate(words):
        place = _forms(word.written, phrase)
        if (digits := word.keys[0]).isdigit():
            place = _forms(digits, phrase) | place
            if phrase.ordinals or (at and words[at - 1].written in listed("months")):
                place[ordinal(digits)] = "ordinal"
        for spelling in other_spellings(word.keys[0]):
            place = _forms(spelling, phrase) | place | {spelling: "exact"}
        place[word.keys[0]] = "exact"
        places.append(place)
    if phrase.closed_compounds and len(places) == 1:
        places[0] |= {PART + key: "compound" for key in places[0]}
    return tuple(places)


def _forms(word: str, phrase: Phrase) -> WordForms:
    if word.endswith("'s"):
        return {word: "exact", word.replace("'", ""): "exact"}
    place: WordForms = {}
    if phrase.plurals and word not in listed("function_words"):
        plurals = sorted(plurals_of(word))
        place |= dict.fromkeys(plurals, "plural")
        possessive = "'S" if word.isupper() else "'s"
        place |= {each + possessive: "possessive" for each in (word, *plurals)}
    return place | {word: "exact"}


def _respaced(words: Sequence[Word], phrase: Phrase) -> Iterator[Spelling]:
    """Yield the other spacings: "health care" is "healthcare", and "e-mail" is "email"."""
    written = _as_written(words, phrase)

    def respaced(word: str, mark: str = "") -> WordForms:
        return {mark + key: "respaced" for key in _forms(word, phrase)}

    for at, word in enumerate(words):
        text = word.written
        for cut in range(1, len(text)) if text.isalpha() else ():
            head, tail = text[:cut], text[cut:]
            mark = "" if _space_means_nothing(head, tail) else HYPHENATED
            yield (*written[:at], {head: "respaced"}, respaced(tail, mark), *written[at + 1 :])
        before = words[at - 1].written if at else ""
        is_one_word = HYPHENATED + text in word.keys or _space_means_nothing(before, text)
        if is_one_word and before.isalpha() and text.isalpha():
            yield (*written[: at - 1], respaced(before + text), *written[at + 1 :])


def _space_means_nothing(head: str, tail: str) -> bool:
    parts = (head, tail)
    return min(map(len, parts)) >= SHORTEST_PART and listed("function_words").isdisjoint(parts)
