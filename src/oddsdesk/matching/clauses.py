"""Reads what a contract's rules say about cases that venues and books settle differently."""

import re
from functools import lru_cache

from oddsdesk.matching.team_aliases import League
from oddsdesk.model.markets import H2H

TOPICS = {
    "tie": r"\b(?:tie[sd]?|draw)\b",
    "overtime": r"overtime|extra (?:time|innings)|regulation|stoppage time|shootout",
    "postponement": r"postpone|delayed|reschedul",
    "cancellation": r"cancel|not started|walkover|no contest",
}
LONGEST_READ = 6000
_LONGEST_QUOTE = 220
_SENTENCE_END = re.compile(
    r"(?<!\bvs\.)(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<=[.!?])\s+(?=[A-Z])|\n+"
)
_EXTRA = r"(?:any |all )?(?:overtime|extra (?:time|innings))"
_WITHOUT_OVERTIME = re.compile(
    rf"(?:not includ\w+|exclud\w+) {_EXTRA}|{_EXTRA}[^.]{{0,30}}(?:not count|not included|excluded)"
    r"|90 minutes|regulation time only|in regulation\b(?! (?:and|or|plus))"
)
_WITH_OVERTIME = re.compile(rf"includ\w+ {_EXTRA}|{_EXTRA}[^.]{{0,20}}(?:counts?|included)")
_TO_NO = re.compile(r"resolves? (?:to )?\W?no\b")
_HALF = re.compile(r"50.50|\$0\.50|50 cents")
_USUALLY = {
    "tie": "Books usually return the stake.",
    "postponement": "Books usually void the bet unless it is played within a day or so.",
    "cancellation": "Books return the stake.",
}


@lru_cache(maxsize=512)
def sentences(rules: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _SENTENCE_END.split(rules[:LONGEST_READ]))))


@lru_cache(maxsize=512)
def clauses(rules: str) -> dict[str, str]:
    """Return the first sentence of the rules on each topic that they cover."""
    found: dict[str, str] = {}
    for sentence in sentences(rules):
        for topic, pattern in TOPICS.items():
            if topic not in found and re.search(pattern, sentence.lower()):
                found[topic] = sentence
    return found


def opening_of(rules: str) -> str:
    """Return the sentence of the rules that restates the question."""
    first = sentences(rules)[:3]
    return next((each for each in first if "resolve" in each), first[0] if first else "")


def counts_overtime(rules: str) -> bool | None:
    text = rules[:LONGEST_READ].lower()
    if _WITHOUT_OVERTIME.search(text):
        return False
    return True if _WITH_OVERTIME.search(text) else None


def tie_loses(rules: str) -> bool:
    clause = clauses(rules).get("tie", "").lower()
    return bool(_TO_NO.search(clause)) and not _HALF.search(clause)


def tie_pays_half(rules: str) -> bool:
    return bool(_HALF.search(clauses(rules).get("tie", "").lower()))


def quoted(sentence: str, longest: int = _LONGEST_QUOTE) -> str:
    return f'"{sentence[:longest]}..."' if len(sentence) > longest else f'"{sentence}"'


def against_books(league: League, market_type: str, rules: str) -> list[str]:
    """List how the rules differ from books' usual ones. No feed carries a book's house rules."""
    if not rules:
        return ["rules: none are held, so how it settles is unknown."]
    stated = clauses(rules)
    topics = ["tie"] if league.ties and market_type == H2H else []
    topics += ["postponement", "cancellation"]
    by_clause: dict[str | None, list[str]] = {}
    for topic in topics:
        by_clause.setdefault(stated.get(topic), []).append(topic)
    found = [
        f"{', '.join(its)}: {quoted(clause) if clause else 'the rules held do not say.'} "
        + _USUALLY[its[0]]
        for clause, its in by_clause.items()
    ]
    if league.sides != "people" and counts_overtime(rules) is None:
        usual = "leave it out" if league.has_draws else "count it"
        found.append(f"overtime: the rules held do not say. Books {usual}.")
    return found
