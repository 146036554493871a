"""Decides whether two contracts ask the same question.

No score of similarity is involved. Every word, number and period of either must be accounted for
in the other. What is left over is a conflict if both sides state it, and otherwise a doubt.
"""

import re
from itertools import permutations

from oddsdesk.matching import thresholds
from oddsdesk.matching.event_teams import league_named
from oddsdesk.matching.findings import Findings
from oddsdesk.matching.leftovers import compare_words
from oddsdesk.matching.questions import Question, Wording, wording_of
from oddsdesk.matching.referents import referents_differ
from oddsdesk.matching.roles import (
    CHOICES,
    are_exchanged,
    figures_differ,
    is_opposed,
    roles_differ,
    roles_of,
)
from oddsdesk.matching.rule_texts import compare_clauses, compare_openings, compare_sources
from oddsdesk.matching.same_game import compare_games
from oddsdesk.matching.team_aliases import TeamAliases, teams_named
from oddsdesk.matching.thresholds import Threshold
from oddsdesk.matching.timing import compare_timing
from oddsdesk.matching.vocabulary import as_written, words_of
from oddsdesk.model.contracts import YES_NO
from oddsdesk.model.names import fold
from oddsdesk.model.words import stem

_MOST_REORDERED = 3
_FIRST = frozenset({"1st", "top", "best"})
_AFFIRMING = ("yes", "over")


def relate(team_aliases: TeamAliases, one: Question, other: Question) -> Findings:
    found = Findings()
    if one.listed.contract.is_combo or other.listed.contract.is_combo:
        found.object("different", "subject: a parlay is several questions.")
    elif not compare_games(team_aliases, one, other, found):
        ours, theirs = _with_teams(team_aliases, one, other, found)
        compare_words(one, ours, other, theirs, found)
        _compare_numbers(one, other, found)
        if "different" not in found.objections:
            _compare_spellings(one, other, found)
            _compare_sides(one, ours, other, theirs, found)
            compare_timing(one, other, found)
            compare_sources(one, other, found)
            compare_openings(one, other, found)
    if "different" not in found.objections:
        compare_clauses(one, other, found)
    return found


def _with_teams(
    team_aliases: TeamAliases, one: Question, other: Question, found: Findings
) -> tuple[Wording, Wording]:
    """Return both wordings with the team's full name, so Seattle matches Seattle Mariners."""
    ours, theirs = (
        league_named(team_aliases, each.key_facts.series_code, each.wording.words)
        for each in (one, other)
    )
    if ours and theirs and ours[0].key != theirs[0].key:
        found.object("different", f"subject: {ours[0].key} against {theirs[0].key}.")
    known = ours or theirs
    if known is None or not (one.subject and other.subject):
        return one.wording, other.wording
    league, code = known
    teams = teams_named(league, one.subject)
    if len(teams) != 1 or teams != teams_named(league, other.subject):
        return one.wording, other.wording
    # A city alone is a team only where the same contract shows the league.
    is_shown = all(
        its or len(words_of(q.subject or "")) >= len(words_of(teams[0]))
        for q, its in ((one, ours), (other, theirs))
    )
    if not is_shown:
        return one.wording, other.wording
    first, second = (
        wording_of(f"{q.text.replace(q.subject or '', teams[0], 1)} {code}") for q in (one, other)
    )
    return first, second


def _compare_spellings(one: Question, other: Question, found: Findings) -> None:
    """Object to a synonym or another ending in a word to be said, or in a family name."""
    if one.quotation and other.quotation and one.quotation != other.quotation:
        words = " against ".join(" ".join(sorted(q.quotation)) for q in (one, other))
        found.object("different", f"subject: the words to be said are {words}.")
    for at, pair in enumerate(zip(one.wording.words, other.wording.words, strict=False)):
        ours, theirs = (q.written.get(word, "") for q, word in zip((one, other), pair, strict=True))
        if not (ours[:1].isupper() and theirs[:1].isupper()):
            break
        if at and fold(ours) != fold(theirs) and stem(fold(ours)) == stem(fold(theirs)):
            found.object("unsure", f'subject: "{ours}" against "{theirs}".')


def _compare_numbers(one: Question, other: Question, found: Findings) -> None:
    ours, theirs = one.thresholds, other.thresholds
    said = [", ".join(map(str, each)) for each in (ours, theirs)]
    fits = [thresholds.compare(*pair) for pair in zip(ours, theirs, strict=False)]
    why = f"threshold: {said[0]} against {said[1]}."
    if bool(ours) != bool(theirs):
        why = f"threshold: only {(one if ours else other).venue} says {max(said)}."
    if (len(ours) != len(theirs) or "other" in fits) and _may_be_one_level(one, other):
        found.doubt(why)
    elif (
        len(ours) != len(theirs)
        or "other" in fits
        or ("opposite" in fits and not (_is_one_measurement(one) and _is_one_measurement(other)))
    ):
        found.object("related", why)
    elif "opposite" in fits:
        found.turn(f"{said[0]} is the opposite of {said[1]}.")
    elif "boundary" in fits:
        found.differences.append(f"boundary: {said[0]} against {said[1]}.")
    elif fits:
        found.agreements.append(f"threshold: both say {said[0]}.")


def _may_be_one_level(one: Question, other: Question) -> bool:
    """Whether the figures agree but for their order, a price's last cent, or where they stand."""
    fewer, more = sorted((one, other), key=lambda question: len(question.thresholds))
    if len(more.thresholds) > _MOST_REORDERED:
        return False
    ruled = fewer.ruled_wording.thresholds
    for order in permutations(more.thresholds):
        paired, spare = order[: len(fewer.thresholds)], order[len(fewer.thresholds) :]
        # 20 points and 10 rebounds are not 10 points and 20 rebounds.
        is_plain = list(order) == more.thresholds or len({each.unit for each in order}) > 1
        if (
            is_plain
            and all(map(thresholds.are_close, paired, fewer.thresholds))
            and all(_is_stated(each, ruled, fewer) for each in spare)
        ):
            return True
    return False


def _is_stated(figure: Threshold, ruled: list[Threshold], question: Question) -> bool:
    """Whether a title without the figure has it in its rule, or in words: GTA VI, the top film."""
    if any(thresholds.are_close(figure, each) for each in ruled):
        return True
    is_first = figure.low == 1 and not _FIRST.isdisjoint(question.wording.words)
    return figure.low == figure.high and (is_first or str(figure.low) in question.senses.things)


def _is_one_measurement(question: Question) -> bool:
    """Whether the question settles on one measurement.

    Only then is "above X" the inverse of "at most X". Both sides of a level can be touched within a
    span, and whoever loses wins by no margin at all.
    """
    wording, (threshold, *others) = question.wording, question.thresholds
    if others or "reach" in wording.words or wording.has_deadline:
        return False
    if roles_of(wording.rest).has_before_a_figure("by") or "win" in wording.words:
        return False
    is_a_count = threshold.is_whole and not threshold.unit
    is_a_statistic = threshold.unit == "%" and not all(p.is_a_year for p in wording.periods)
    return is_a_count or is_a_statistic or any(period.day for period in wording.periods)


def _compare_sides(
    one: Question, ours: Wording, other: Question, theirs: Wording, found: Findings
) -> None:
    if _have_swapped_roles(one, ours, other, theirs):
        why = "subject: they have the same words, in what may be other roles."
        if _is_recast(ours, theirs):
            found.doubt(why)
        else:
            found.object("unsure", why)
    if ours.repeats != theirs.repeats and {*ours.words} == {*theirs.words}:
        found.object("unsure", "predicate: they list the same things in another sequence.")
    if word := referents_differ(ours, theirs):
        said = as_written(other.written | one.written, [word])
        found.object("unsure", f"subject: {said} may make them about different people or things.")
    if one.is_open_ended or other.is_open_ended:
        found.object("unsure", "subject: a title leaves out who or what it is about.")
    outcomes = [[fold(name) for name in q.listed.contract.outcomes] for q in (one, other)]
    is_named = [q.listed.contract.outcomes != YES_NO for q in (one, other)]
    if all(is_named) and outcomes[0] == outcomes[1][::-1]:
        found.turn("they list the same two outcomes in the other order.")
    elif outcomes[0] != outcomes[1] and not all(its[0] in _AFFIRMING for its in outcomes):
        found.object("unsure", "polarity: which outcome of one is which of the other is not clear.")
    elif CHOICES & {*ours.words} and one.pick != other.pick and not any(is_named):
        found.object("unsure", "polarity: the titles offer a choice, and the labels do not agree.")
    if ours.negations != theirs.negations:
        found.object("unsure", "polarity: a part of one is negated, which makes no opposite.")
    if ours.is_negated != theirs.is_negated:
        is_plain = len(ours.thresholds) < 2 and not CHOICES & {*ours.words}
        if is_plain and not re.search(r"\b(?:and|both|all)\b", f"{one.text} {other.text}"):
            found.turn("one asks whether it will not happen.")
        else:
            found.object("unsure", "polarity: one is negated, and it is not clear in what part.")


def _is_recast(ours: Wording, theirs: Wording) -> bool:
    """Whether the words moved only because the sentence is built another way.

    The passive turns two names around, so it must do both or neither.
    """
    first, second = roles_of(ours.rest), roles_of(theirs.rest)
    shared = {*ours.words} & {*theirs.words}
    names = shared & ours.names & theirs.names
    if figures_differ(first, second):
        return False
    leading = [next((word for word in each.words if word in names), "") for each in (ours, theirs)]
    is_turned = leading[0] != leading[1]
    if (ours.participles ^ theirs.participles) & shared:
        agents = [
            w for roles in (first, second) for w, its in roles.joins.items() if its[0] == "by"
        ]
        return is_turned if agents else not (is_turned and are_exchanged(first, second, names))
    if shared == {*ours.words, *theirs.words}:
        return not roles_differ(first, second) and not (is_turned and _acts(ours) and _acts(theirs))
    return not (is_turned and _acts(ours) and _acts(theirs)) and not is_opposed(first, second)


def _acts(wording: Wording) -> bool:
    """Whether a name does something to another, so that their order matters."""
    kinds = "".join("N" if word in wording.names else "w" for word in wording.words)
    is_linked = re.search(r"\b(?:be|become|is|as|x|and|win|winner)\b", wording.rest)
    return bool(re.match("N+w+N", kinds)) and not is_linked


def _have_swapped_roles(one: Question, ours: Wording, other: Question, theirs: Wording) -> bool:
    """Whether words may have swapped roles, as in "A strikes B" and "B strikes A"."""
    in_other_voice = (ours.participles ^ theirs.participles) & {*ours.words} & {*theirs.words}
    if in_other_voice or roles_differ(roles_of(ours.rest), roles_of(theirs.rest)):
        return True
    first, second = (
        [word for word in a.words if word in b.words] for a, b in ((ours, theirs), (theirs, ours))
    )
    if not first or first[0] == second[0]:
        return False
    are_sentences = one.text.startswith("Will ") and other.text.startswith("Will ")
    if not (are_sentences or (first[0] in ours.names and second[0] in theirs.names)):
        return False
    between = {*first[1 : first.index(second[0])]} & {*second[1 : second.index(first[0])]}
    return bool(between - CHOICES)
