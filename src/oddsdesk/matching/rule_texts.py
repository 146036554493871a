"""Finds how two contracts' rules differ, and whether they name the same settlement source."""

import re

from oddsdesk.matching import thresholds
from oddsdesk.matching.clauses import LONGEST_READ, clauses, quoted
from oddsdesk.matching.findings import Findings
from oddsdesk.matching.questions import Question
from oddsdesk.matching.vocabulary import as_written, listed, words_of, written_in
from oddsdesk.model.names import fold

_STATION = re.compile(
    r"((?:[A-Z][\w'\u2019.-]{0,30} ){1,5})(?:Airport|Station|Park|Field|Observatory)\b"
    r"|(?:recorded|measured|observed) (?:at|in) (?:the )?((?:[A-Z][\w'\u2019.-]{0,30} ?){1,5})"
)
_ANNOUNCING = re.compile(r"\b(?:announc|confirms)")
_OF_ANY_RULE = {"yes", "et"}
_OF_ANY_STATION = {"intl", "international", "airport", "station", "the", "regional", "city"}


def compare_sources(one: Question, other: Question, found: Findings) -> None:
    ours, theirs = _publishers(one), _publishers(other)
    if ours != theirs:
        named = [
            f"{q.venue} names {', '.join(sorted(p))}"
            for q, p in ((one, ours), (other, theirs))
            if p
        ]
        why = f"source: {'; '.join(named)}." if ours and theirs else f"source: only {named[0]}."
        found.differences.append(why)
        polls = ours & listed("pollsters"), theirs & listed("pollsters")
        if all(polls) and not polls[0] & polls[1]:
            found.object("different", why)
    if not listed("weather") & {*one.wording.words}:
        return
    here, there = _station(one), _station(other)
    if not (here and there):
        found.object("unsure", "source: the rules do not both name the station that is read.")
    elif here <= there or there <= here:
        found.agreements.append("source: both name the same station.")
    else:
        stations = " against ".join(" ".join(sorted(each)) for each in (here, there))
        found.object("different", f"source: the station is {stations}.")


def compare_openings(one: Question, other: Question, found: Findings) -> None:
    """Compare the opening rules, to which a short title may leave its level or its subject."""
    if not (found.may_match and one.opening and other.opening):
        return
    pair = one, other
    ruled = [each.ruled_wording for each in pair]
    ours, theirs = ([each for each in its.thresholds if each.limit is not None] for its in ruled)
    if ours and theirs and all(thresholds.compare(a, b) == "other" for a in ours for b in theirs):
        why = f"threshold: the rules say {ours[0]} against {theirs[0]}."
        found.differences.append(why)
        if not one.thresholds:
            found.object("related", why)
    own_names = []
    for question, its, rival in zip(pair, ruled, pair[::-1], strict=True):
        known = {*words_of(f"{rival.text} {rival.terms.rules[:LONGEST_READ]}"), *rival.context}
        own_names.append([w for w in its.words[1:] if w in its.names - known - _OF_ANY_RULE])
        if _ANNOUNCING.search(question.opening) and not _ANNOUNCING.search(rival.terms.rules):
            why = f"stage: only {question.venue}'s rules speak of announcing it."
            found.differences.append(why)
    if all(own_names):
        named = " against ".join(
            as_written(written_in(each.opening), its)
            for each, its in zip(pair, own_names, strict=True)
        )
        why = f"subject: the rules name {named}."
        if any(_is_vague(each) for each in pair):
            found.object("unsure", why)
        else:
            found.differences.append(why)


def _is_vague(question: Question) -> bool:
    """Whether the title names nothing, or does not say what is to be won."""
    words = question.wording.words
    return question.wording.names.isdisjoint(words) or words[-1] == "win"


def compare_clauses(one: Question, other: Question, found: Findings) -> None:
    if lacking := [each.venue for each in (one, other) if not each.terms.rules]:
        found.differences.append(
            f"rules: none are held from {' or '.join(dict.fromkeys(lacking))}."
        )
        return
    ours, theirs = clauses(one.terms.rules), clauses(other.terms.rules)
    by_wording: dict[str, list[str]] = {}
    for topic in dict.fromkeys([*ours, *theirs]):
        if fold(ours.get(topic, "")) != fold(theirs.get(topic, "")):
            said = (
                f"{each.venue} {f'says {quoted(its[topic])}' if topic in its else 'does not say.'}"
                for each, its in ((one, ours), (other, theirs))
            )
            by_wording.setdefault(" ".join(said), []).append(topic)
    found.differences += [f"{', '.join(topics)}: {said}" for said, topics in by_wording.items()]


def _publishers(question: Question) -> set[str]:
    terms = question.terms
    texts = question.text, terms.rules[:LONGEST_READ], terms.settlement_source, *question.sources
    text = f" {fold(' '.join(filter(None, texts)))} "
    return {name for name in listed("publishers") if f" {name} " in text}


def _station(question: Question) -> set[str]:
    """Return the words of the weather station's name, without the town, which two may share."""
    match = _STATION.search(question.terms.rules[:LONGEST_READ])
    words = set(fold(match[1] or match[2]).split()) - _OF_ANY_STATION if match else set()
    return words - set(fold(question.text).split()) or words
