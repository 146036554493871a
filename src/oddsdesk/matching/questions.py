"""What a contract asks, taken apart into words, numbers and periods."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from oddsdesk.matching.billing import MONTHS, label_of
from oddsdesk.matching.clauses import opening_of, sentences
from oddsdesk.matching.periods import Period, take_clocks, take_periods
from oddsdesk.matching.thresholds import Threshold, take_thresholds
from oddsdesk.matching.vocabulary import listed, words_of
from oddsdesk.model.contracts import KALSHI, Listed, Terms
from oddsdesk.model.games import Billing
from oddsdesk.model.time import to_datetime

_LONGEST_TITLE = 500
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
DISTRICT = re.compile(r"\b([A-Z]{2})-0?(\d\d?|AL)\b")
_NAME = re.compile(r"(?<!\S)\W?(?:\w*[A-Z]\S*)(?: [A-Z]\S*)*")
_MERELY_NEW = re.compile(r"\bnew\b|^New(?= [a-z])")
_SUBJECT = re.compile(r"Will (?:the )?(.+?) (?:win|make|be|reach|have|finish|qualify)\b")
_OPEN = re.compile(r"(?:who|which|what|how|when|where)\b", re.IGNORECASE)
_TICKER_YEAR = re.compile(
    rf"(?:^|[A-Z])(?:20)?([2-9]\d)(?:(?:{'|'.join(MONTHS).upper()})\d*|(?!\d))"
)
_DIRECTION = re.compile(r"\b(from|against) (?:the )?(\w+)")
_PARTICIPLE = re.compile(r"\b\w{3,}ed\b")
_LEFT_OUT = re.compile(r"^Will (?:be|become|win)\b|___|\b(?:this (?:set|list|group)|these)\b")
_PARTIES = {"democrat", "republican"}
_AT_ALL = Threshold(Decimal(1), None, False, "")


class Wording(NamedTuple):
    words: list[str]
    """In their order, without negations."""
    names: set[str]
    is_negated: bool
    thresholds: list[Threshold]
    periods: list[Period]
    clocks: set[str]
    directions: dict[str, str]
    participles: set[str]


@dataclass(frozen=True)
class Question:
    listed: Listed
    terms: Terms
    billing: Billing | None = None
    series_title: str = ""
    sources: tuple[str, ...] = ()
    """Who the venue says will settle it, outside the rules."""

    @property
    def venue(self) -> str:
        return self.listed.contract.venue.title()

    @cached_property
    def text(self) -> str:
        """Many of Kalshi's titles are a whole event's, and the side or strike is in the label."""
        title, contract = self.listed.title[:_LONGEST_TITLE], self.listed.contract
        label = label_of(contract)[:_LONGEST_TITLE]
        if not label or label == "Yes" or (contract.venue != KALSHI and title.startswith("Will ")):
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
        return wording_of(self.text)

    @cached_property
    def written(self) -> dict[str, str]:
        """Each single word of the text, by the form in which it is compared."""
        words = reversed(re.findall(r"\w+", self.text))
        return {forms[0]: word for word in words if len(forms := words_of(word)) == 1}

    @property
    def subject(self) -> str | None:
        found = _SUBJECT.match(self.text)
        return found[1] if found else None

    @property
    def is_open_ended(self) -> bool:
        """It points to a list, has a blank, or asks who or what and gives no answer."""
        is_answered = self.listed.contract.label or self.wording.thresholds
        return bool(_LEFT_OUT.search(self.text) or (_OPEN.match(self.text) and not is_answered))

    @property
    def pick(self) -> set[str]:
        return set(words_of(label_of(self.listed.contract)))

    @cached_property
    def opening(self) -> str:
        return opening_of(self.terms.rules)

    @cached_property
    def context(self) -> set[str]:
        """The words that its event, its series and its opening rule add to its title."""
        event, contract = self.listed.event, self.listed.contract
        titles = [event.title, event.subtitle] if event and not event.is_implied else []
        texts = [*titles, self.series_title, contract.slug, contract.label, self.opening]
        texts += sentences(self.terms.rules)[:1]
        return {word for text in set(texts) if text for word in words_of(_with_districts(text))}

    @cached_property
    def ruled_periods(self) -> list[Period]:
        return take_periods(self.opening.lower().translate(_DASHES))[0]

    @cached_property
    def years(self) -> set[int]:
        """Those that it may be about. Kalshi closes markets up to a year late, so not by that."""
        contract = self.listed.contract
        found = {period.year for period in self.ruled_periods if period.year}
        if contract.venue == KALSHI:
            parts = contract.key.split("-")[1:]
            dated = parts[:1] + [part for part in parts[1:] if part[:1].isdigit() and len(part) < 8]
            coded = (match[1] for part in dated if (match := _TICKER_YEAR.search(part)))
            return found or {2000 + int(year) for year in coded}
        if not found and contract.closes_at:
            return {to_datetime(contract.closes_at).year}
        return found


def wording_of(text: str) -> Wording:
    text = _MERELY_NEW.sub("", _with_districts(text.translate(_DASHES)))
    clocks, rest = take_clocks(text.lower())
    periods, rest = take_periods(rest)
    thresholds, rest = take_thresholds(rest)
    words = words_of(rest)
    negations = [word for word in words if word in listed("negations")]
    return Wording(
        words=list(dict.fromkeys(word for word in words if word not in negations)),
        names={word for name in _NAME.findall(text) for word in words_of(name)},
        is_negated=len(negations) % 2 == 1,
        # To score a goal is to score one or more.
        thresholds=[] if [each.closed() for each in thresholds] == [_AT_ALL] else thresholds,
        periods=periods,
        clocks=clocks,
        directions=dict(_DIRECTION.findall(rest)),
        participles={word for each in _PARTICIPLE.findall(rest) for word in words_of(each)},
    )


def _with_districts(text: str) -> str:
    """CO-3 and CO-03 are one name, and no number."""
    return DISTRICT.sub(r"\1\2", text)
