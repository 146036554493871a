"""Finds the stored markets that best answer some words.

The index gives the busiest markets that have the terms, and only those few are scored. Where few
have them all, the markets with the rarest terms are scored too.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.matching.queries import QueryTerm
from oddsdesk.matching.ranking import Hit, Scorer, term_weight
from oddsdesk.model.contracts import ContractFilters
from oddsdesk.model.words import Indexed, SearchWords, is_correctable, one_slip_from
from oddsdesk.services.context import Transaction

_POOL, _PARTIAL_POOL = 24, 48
_MOST_LISTED = 600
"""A term with more matches than this is common, and they are not all read."""
_MOST_ROUNDS = 3
_EVENTS_WANTED = _ROWS_WANTED = 3
_TITLE_IS_WORTH = 10
"""A match in the title is sought among markets up to 2^10 times quieter."""
_LEAST_COVER, _LEAST_OF_THE_BEST, _LEAST_BESIDE_FEW = 0.3, 0.72, 0.6
_SHORTEST_LONE_TYPO = 5


class Ranked(NamedTuple):
    terms: list[QueryTerm]
    hits: list[Hit]
    """Best first."""
    has_more: bool
    """Whether quieter markets than those that were scored may match as well as the best."""
    corrected: dict[str, list[str]]
    unknown: list[str]
    is_soon: bool = False
    """Whether a word such as "tonight" was taken as a filter."""

    @property
    def like_the_best(self) -> SearchWords:
        """Return the words of every market that has the terms which the best one has."""
        pairs = zip(self.terms, self.hits[0].found, strict=True)
        return SearchWords(
            tuple(
                term.same if found in term.same else term.spellings
                for term, found in pairs
                if found and not term.is_light
            )
        )

    def lacked_by(self, hit: Hit) -> list[str]:
        pairs = zip(self.terms, hit.found, strict=True)
        return [term.written for term, found in pairs if not (found or term.is_light)]

    def lacked_by_id(self, key: int) -> list[str]:
        """A market that was not scored has just the terms that the best one has."""
        return self.lacked_by(next((hit for hit in self.hits if hit.row.id == key), self.hits[0]))


def rank(db: Transaction, terms: list[QueryTerm], filters: ContractFilters) -> Ranked:
    rows, has_more = _with_every_term(db, terms, filters)
    hits = list(map(Scorer(terms, [1] * len(terms)).hit, rows))
    if sum(_is_whole(terms, hit) for hit in hits) >= min(_ROWS_WANTED, len(terms)):
        return Ranked(terms, _best_first(terms, hits), has_more, {}, [])
    terms = _with_joined_words(terms)
    lists = [db.search.ids(_words([term]), filters, _MOST_LISTED) for term in terms]
    pairs = zip(terms, lists, strict=True)
    unheld = [term for term, ids in pairs if not (ids or db.search.has(_words([term])))]
    rarest = min(zip(map(len, lists), terms, strict=True), key=_rarest_known)
    corrected = {}
    for term in unheld:
        if guesses := _guesses(db, term, rarest[1] if rarest[0] else None, filters):
            corrected[term.written], at = guesses, terms.index(term)
            terms[at] = term.also(guesses)
            lists[at] = db.search.ids(_words([terms[at]]), filters, _MOST_LISTED)
    unknown = [it.written for it in unheld if not (it.is_light or it.written in corrected)]
    if corrected or any(len(ids) == _MOST_LISTED for ids in lists):
        held = [term for term, ids in zip(terms, lists, strict=True) if ids]
        more, has_more = _with_every_term(db, held, filters)
        rows += more
    size = db.search.size()
    scorer = Scorer(terms, [_weight(len(ids), size) for ids in lists])
    rows += _with_rare_terms(db, terms, lists, scorer.weights, filters)
    hits = _best_first(terms, list(map(scorer.hit, dict.fromkeys(rows))))
    return Ranked(terms, hits, has_more or len(rows) >= _PARTIAL_POOL, corrected, unknown)


def _words(terms: Sequence[QueryTerm]) -> SearchWords:
    return SearchWords(tuple(term.spellings for term in terms))


def _with_every_term(
    db: Transaction, terms: Sequence[QueryTerm], filters: ContractFilters
) -> tuple[list[Indexed], bool]:
    """Return the busiest matches, with those of other events if a few ladders have them all."""
    if not (needed := [term for term in terms if not term.is_light]):
        return [], False
    wanted = _words(needed)
    rows = last = db.search.rows(wanted, filters, _POOL)
    if len(rows) < _POOL:
        return rows, False
    for _ in range(_MOST_ROUNDS):
        groups = tuple(dict.fromkeys(row.group for row in rows))
        if len(last) < _POOL or len(groups) >= _EVENTS_WANTED:
            break
        last = db.search.rows(wanted._replace(except_groups=groups), filters, _POOL)
        rows = rows + last
    # A busy market that only has the terms in its tags, or in other words, must not hide these.
    as_typed = sum(all(f" {it.same[0]} " in f" {row.title} " for it in terms) for row in rows)
    if as_typed < _POOL // 2:
        quietest = min(row.doublings for row in rows) - _TITLE_IS_WORTH
        in_title = SearchWords(tuple(it.same for it in terms), True, least_doublings=quietest)
        rows = rows + db.search.rows(in_title, filters, _POOL // 2)
    return list(dict.fromkeys(rows)), True


def _with_rare_terms(
    db: Transaction,
    terms: Sequence[QueryTerm],
    lists: Sequence[Sequence[int]],
    weights: Sequence[float],
    filters: ContractFilters,
) -> list[Indexed]:
    """Return the markets that have the most of the query's weight, and of those the busiest."""
    held = [term for term, ids in zip(terms, lists, strict=True) if ids and not term.is_light]
    rare = [term for term in held if len(lists[terms.index(term)]) < _MOST_LISTED]
    weighed: defaultdict[int, float] = defaultdict(float)
    for term, ids, weight in zip(terms, lists, weights, strict=True):
        found = dict.fromkeys(ids)
        others = [each for it in rare or held if it is not term for each in it.spellings]
        if len(ids) == _MOST_LISTED and others:
            both = SearchWords((term.spellings, tuple(others)))
            found |= dict.fromkeys(db.search.ids(both, filters, _MOST_LISTED))
        for key in found:
            weighed[key] += weight
    best = Counter(weighed).most_common(_PARTIAL_POOL)
    return db.search.rows_of([key for key, _ in best])


def _weight(count: int, size: int) -> float:
    return term_weight(max(count, size // 20) if count == _MOST_LISTED else count, size)


def _is_whole(terms: Sequence[QueryTerm], hit: Hit) -> bool:
    pairs = zip(terms, hit.found, strict=True)
    return all(term.is_light or found in term.same for term, found in pairs)


def _best_first(terms: Sequence[QueryTerm], hits: Sequence[Hit]) -> list[Hit]:
    """Sort the hits, and leave out those that have much less of the query than the best."""
    covers = sorted((hit.cover for hit in hits), reverse=True) or [0]
    # One market that happens to have every word must not hide those that lack one.
    is_alone = len(covers) > 1 and sum(cover == covers[0] for cover in covers) < _ROWS_WANTED
    least = max(_LEAST_COVER, (_LEAST_BESIDE_FEW if is_alone else _LEAST_OF_THE_BEST) * covers[0])
    kept = (hit for hit in hits if hit.cover >= least or _is_whole(terms, hit))
    return sorted(kept, key=lambda hit: (-hit.score, hit.row.id))


def _with_joined_words(terms: Sequence[QueryTerm]) -> list[QueryTerm]:
    """Let two words stand for the one that a venue makes of them: half time, Mr Beast."""
    joined = list(terms)
    for at, (one, other) in enumerate(pairwise(terms)):
        if (word := one.written + other.written).isalpha():
            joined[at : at + 2] = [term.also([word]) for term in joined[at : at + 2]]
    return joined


def _rarest_known(counted: tuple[int, QueryTerm]) -> tuple[bool, bool, int]:
    count, term = counted
    return not count, term.is_light, count


def _guesses(
    db: Transaction, term: QueryTerm, beside: QueryTerm | None, filters: ContractFilters
) -> list[str]:
    """Return what an unknown word may be a slip for, two words of, or the start of.

    Many a word is one letter from another, so a guess must share a market with the rarest of the
    other terms. With no other, the word must be long and its first letter right.
    """
    word = term.written
    if term.is_listed or term.is_light or not is_correctable(word):
        return []

    def helps(guess: str) -> bool:
        return db.search.has(SearchWords(((guess,), *_words(others).spellings)), filters)

    others = [beside] if beside and not beside.is_light else []
    slips = one_slip_from(word)
    if not others:
        slips = {it for it in slips if it[0] == word[0] and len(word) >= _SHORTEST_LONE_TYPO}
    cuts = [(word[:cut], word[cut:]) for cut in range(2, len(word) - 2)]
    known = {*db.search.spelled_so({*slips, *(part for cut in cuts for part in cut)})}
    apart = [f"{head} {tail}" for head, tail in cuts if head in known or tail in known]
    close = list(filter(helps, [*sorted(known & slips), *apart]))
    return close or list(filter(helps, db.search.beginning_with(word)))
