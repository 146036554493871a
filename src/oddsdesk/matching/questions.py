"""Takes a contract's question apart into words, numbers and periods."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from oddsdesk.matching.clauses import opening_of, sentences
from oddsdesk.matching.event_teams import SUBJECT
from oddsdesk.matching.listings import KeyFacts, ListingReader
from oddsdesk.matching.matchups import label_of
from oddsdesk.matching.meanings import Senses, has_alternatives, kind, senses_of
from oddsdesk.matching.periods import Period, take_clocks, take_periods
from oddsdesk.matching.spellings import take_middle_initials, with_states_spelled, without_glosses
from oddsdesk.matching.synonyms import Synonyms, shipped_synonyms
from oddsdesk.matching.thresholds import Threshold, take_thresholds
from oddsdesk.matching.vocabulary import is_filler, listed, tokens_of, words_of, written_in
from oddsdesk.model.contracts import Listed, Terms
from oddsdesk.model.games import Matchup
from oddsdesk.model.names import fold
from oddsdesk.model.venues import profile_of

_LONGEST_TITLE = 500
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
DISTRICT = re.compile(r"\b([A-Z]{2})-0?(\d\d?|AL)\b")
_NAME = re.compile(r"(?<!\S)\W?(?:\w*[A-Z]\S*)(?: [A-Z]\S*)*")
_MERELY_NEW = re.compile(r"\bnew\b|^New(?= [a-z])")
_OPEN = re.compile(r"(?:who|which|what|how|when|where)\b", re.IGNORECASE)
_NEGATED = re.compile(
    r"^(Will (?:the )?(?:(?:[A-Z0-9]\S* )+|[a-z]+ ))(?:not|NOT|never|fail to) "
    r"|^(Will (?:there be )?)no "
)
# A term of office begins in the year after its election.
_TERM = re.compile(r"\bterm (?:that )?(?:begin|start)\w* [^.]{0,24}?20\d\d")
_RANK = re.compile(r"\bNo\. ?(?=\d)")
_IN_CAPITALS = re.compile(r"(?:(?<=\bthe )|(?<=\bin ))(?!FC)[A-Z]{2,3}\b|(?<=[a-z] )A\b(?![.'])")
_CLUB_ENDING = re.compile(r"\b(?!Will |The )([A-Z]\S*) (?:[Ee][Ss]ports|SC)\b(?! [A-Z])")
_QUOTED = re.compile('["\u201c]([^"\u201d]+)["\u201d]')
_ASIDE = re.compile(
    r"(?:\w+ (?=or ))?\b(?:n?or|not|without|unless|whether|even|except|excluding|regardless"
    r"|(?:other|rather) than|instead of|such as)\b[^,.;:?)]*"
)
_DOWNWARD = re.compile(r"\b(?:lower|below|less)\b")
_UPWARD = re.compile(r"\b(?:higher|above|greater|more)\b")
_PARTICIPLE = re.compile(r"\b\w{3,}ed\b")
_LEFT_OUT = re.compile(r"^Will (?:be|become|win)\b|___|\b(?:this (?:set|list|group)|these)\b")
_PRONOUN = re.compile(r"\b(?:he|she|they|him|her|them|his)\b|\((?:[Hh]im|[Hh]er)self\)")
# The rules or the ticker say which year that is.
_THIS_YEAR = re.compile(r"\b(?:(?:by|before|at) (?:the )?end of (?:the|this)|this) year\b(?!')")
_HOW_FAR = re.compile(r"\bHow (?:high|low) will (.+?) (?:get|go)\b")
_DIPS_TO = re.compile(r"\bdips? (?:to|(below|under)) (?=[$\d])")
_IN_TURN = re.compile(r"\bnext(?: (?:\w+ )?to\b| in\b|\W*$)")
_NEXT = re.compile(r"\bnext (\w+)")
_BESIDE_THE_POINT = re.compile(r"\([^()]{3,}\)|\b(?:according to|as reported by) [^,?]+")
_EXCLUSION = re.compile(r"\bnot (?:\w+ )?(?:count|qualif|suffic|consider|constitut|includ)")
_RULES_READ = 6
_PARTIES = {"democrat", "republican"}
_AT_ALL = Threshold(Decimal(1), None, False, "", is_whole=True)


class Wording(NamedTuple):
    words: list[str]
    """The question's words in order, without negations."""
    names: set[str]
    is_negated: bool
    """Whether all of it is negated: "Will it not rain", but not "Will she plead not guilty"."""
    negations: list[str]
    """The negations that apply to only a part of the question."""
    thresholds: list[Threshold]
    periods: list[Period]
    clocks: set[str]
    rest: str
    """The text without periods, and with marks for its figures and times of day."""
    participles: set[str]
    initials: dict[str, str]
    """The middle initial of each family name that has one."""
    repeats: list[str]
    """The words that have alternatives, in order, where one recurs: cut, pause, cut."""
    asides: set[str]
    """The words in brackets, and those that name a source."""

    @property
    def has_deadline(self) -> bool:
        return any(period.kind == "by" for period in self.periods)

    @property
    def is_a_sequence(self) -> bool:
        """Whether "next" asks who is first or says when, and is not just the coming occasion."""
        following = {word for each in _NEXT.findall(self.rest) for word in words_of(each)}
        return bool(_IN_TURN.search(self.rest) or following & kind("spans"))


@dataclass(frozen=True)
class Question:
    listed: Listed
    terms: Terms
    reader: ListingReader
    matchup: Matchup | None = None
    series_title: str = ""
    sources: tuple[str, ...] = ()
    """The settlement sources that the venue names outside the rules."""
    synonyms: Synonyms = field(default_factory=shipped_synonyms)

    @property
    def venue(self) -> str:
        return profile_of(self.listed.contract.venue).title

    @cached_property
    def key_facts(self) -> KeyFacts:
        return self.reader.key_facts(self.listed.contract)

    @cached_property
    def text(self) -> str:
        """Return the title joined with the label, since a title may be that of a whole event."""
        texts = self.listed.title, label_of(self.listed.contract)
        title, label = (with_states_spelled(each[:_LONGEST_TITLE]) for each in texts)
        if not label or label == "Yes" or self.reader.title_is_whole(title):
            return title
        in_title, in_label = set(words_of(title)), set(words_of(label))
        # A party's contract is labelled with whoever its candidate is at present.
        is_candidate = (
            title.startswith("Will ")
            and re.search(r"\bwin\b", title)
            and any(word in _PARTIES for word in words_of(title)[:1])
        )
        if in_label <= in_title or (is_candidate and not re.search(r"\d", label)):
            return title
        return f"{title} {label}" if title.startswith("Will ") else f"{label}: {title}"

    @cached_property
    def wording(self) -> Wording:
        wording = wording_of(self.text)
        deadlines = [period for period in wording.periods if period.kind == "by"]
        if len(deadlines) < 2:
            return wording
        # A title may have its event's last deadline, and the label the contract's own.
        own = wording_of(label_of(self.listed.contract)).periods or deadlines
        return wording._replace(periods=[p for p in wording.periods if p in own or p.kind != "by"])

    @cached_property
    def written(self) -> dict[str, str]:
        return written_in(self.text)

    @property
    def subject(self) -> str | None:
        found = SUBJECT.match(self.text)
        return found[1] if found else None

    @property
    def is_open_ended(self) -> bool:
        """Whether the text points to a list, has a blank, or asks who or what with no answer."""
        is_answered = self.listed.contract.label or self.wording.thresholds
        return bool(_LEFT_OUT.search(self.text) or (_OPEN.match(self.text) and not is_answered))

    @property
    def pick(self) -> set[str]:
        return set(words_of(label_of(self.listed.contract)))

    @cached_property
    def opening(self) -> str:
        return opening_of(self.terms.rules)

    @cached_property
    def headings(self) -> list[str]:
        event, contract = self.listed.event, self.listed.contract
        titles = [event.title, event.subtitle] if event and not event.is_implied else []
        return list(filter(None, [*titles, self.series_title, contract.slug, contract.label]))

    @cached_property
    def context(self) -> set[str]:
        """Return the words that the event, the series and the opening rule add to the title."""
        return {word for text in self._context_texts for word in words_of(text)}

    @cached_property
    def ruled_words(self) -> set[str]:
        """Return the words with which the start of the rules says what counts."""
        return {word for text in self._ruled_texts for word in words_of(text)}

    @cached_property
    def common_words(self) -> set[str]:
        """Return the words that the rules write in lower case, and so are no names."""
        return _in_lower_case(" ".join(sentences(self.terms.rules)[:_RULES_READ]))

    @cached_property
    def senses(self) -> Senses:
        return senses_of(self.synonyms, self.text)

    @cached_property
    def context_senses(self) -> Senses:
        return senses_of(self.synonyms, " ; ".join(self._context_texts))

    @cached_property
    def ruled_senses(self) -> Senses:
        return senses_of(self.synonyms, " ".join(self._ruled_texts))

    @cached_property
    def _context_texts(self) -> list[str]:
        texts = [*self.headings, self.opening, *sentences(self.terms.rules)[:1]]
        return [_meant(text) for text in dict.fromkeys(texts)]

    @cached_property
    def _ruled_texts(self) -> list[str]:
        first = sentences(self.terms.rules)[:_RULES_READ]
        return [_with_districts(text) for text in first if not _EXCLUSION.search(text)]

    @cached_property
    def ruled_wording(self) -> Wording:
        return wording_of(self.opening)

    @cached_property
    def thresholds(self) -> list[Threshold]:
        """Return the thresholds. "Reach" means at or above, unless the rules speak of a fall."""
        found, rule = self.wording.thresholds, self.opening.lower()
        if "reach" not in self.wording.words:
            return found
        is_a_fall = _DOWNWARD.search(rule) and not _UPWARD.search(rule)
        return [
            (each._replace(low=None) if is_a_fall else each._replace(high=None))
            if each.low == each.high
            else each
            for each in found
        ]

    @cached_property
    def quotation(self) -> set[str]:
        """Return the words that someone must say. A plural counts, but no synonym does."""
        if listed("speaking").isdisjoint(self.wording.words):
            return set()
        said = " ".join(_QUOTED.findall(self.text)) or label_of(self.listed.contract)
        words = (word for word in fold(said).split() if word.isalpha())
        return {word.removesuffix("s") for word in words if word not in ("or", "times")}

    @property
    def days(self) -> list[Period]:
        """Return the days on which it happens, from the opening rule or else the ticker."""
        found = [period for period in self.ruled_periods if period.kind == "in" and period.day]
        day = self.key_facts.day
        return found or ([Period("in", *day)] if day else [])

    @cached_property
    def ruled_periods(self) -> list[Period]:
        """Return the periods of the opening rule or, failing that, of the event's subtitle."""
        subtitle = (self.listed.event and self.listed.event.subtitle) or ""
        texts = (_TERM.sub("", t.lower().translate(_DASHES)) for t in (self.opening, subtitle))
        return next(filter(None, (take_periods(text)[0] for text in texts)), [])

    @cached_property
    def years(self) -> set[int]:
        """Return the years that the question may be about."""
        found = {period.year for period in self.ruled_periods if period.year}
        return found or self.reader.years(self.listed.contract)


@lru_cache(maxsize=256)
def wording_of(text: str) -> Wording:
    initials, text = take_middle_initials(without_glosses(_PRONOUN.sub("", text)))
    text = _HOW_FAR.sub(r"Will \1 reach", _THIS_YEAR.sub("", text))
    text = _DIPS_TO.sub(lambda dip: f"reach {dip[1] or 'at most'} ", text)
    text = _MERELY_NEW.sub("", _RANK.sub("#", _with_districts(text.translate(_DASHES))))
    # Group A and the WHO are names, though they are spelled as filler.
    text = _IN_CAPITALS.sub(_as_a_name, text)
    # These may be left off the end of a club's name, but not off the Esports World Cup.
    text = _CLUB_ENDING.sub(r"\1", text)
    text, is_negated = _NEGATED.subn(r"\1\2", text)
    clocks, rest = take_clocks(text.lower())
    periods, rest = take_periods(rest)
    thresholds, rest = take_thresholds(rest)
    words = words_of(rest)
    negations = [word for word in words if word in listed("negations")]
    steps = [word for word in words if has_alternatives(word) and word != "win"]
    return Wording(
        words=list(dict.fromkeys(word for word in words if word not in negations)),
        names={word for name in _NAME.findall(text) for word in words_of(name)},
        is_negated=bool(is_negated),
        negations=negations,
        # To score a goal is to score one or more.
        thresholds=[] if [each.closed() for each in thresholds] == [_AT_ALL] else thresholds,
        periods=periods,
        clocks=clocks,
        rest=rest,
        participles={word for each in _PARTICIPLE.findall(rest) for word in words_of(each)},
        initials=initials,
        repeats=steps if 1 < len(set(steps)) < len(steps) else [],
        asides={word for each in _BESIDE_THE_POINT.findall(text) for word in words_of(each)}
        - listed("qualifiers"),
    )


def _meant(text: str) -> str:
    """What a rule excludes, or names as one way among others, is not what it asks."""
    return _ASIDE.sub(" ", _with_districts(text))


@lru_cache(maxsize=256)
def _in_lower_case(text: str) -> set[str]:
    return set(tokens_of(" ".join(re.findall(r"(?<![^\s(])[a-z]+\b(?![.:]\S)", text))))


def _as_a_name(word: re.Match[str]) -> str:
    return f"{word[0]}0" if is_filler(word[0].lower()) else word[0]


def _with_districts(text: str) -> str:
    """Rewrite districts so that CO-3 and CO-03 are one name, and not a number."""
    return DISTRICT.sub(r"\1\2", text)
