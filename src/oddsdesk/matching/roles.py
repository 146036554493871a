"""Checks whether two titles put the words that they share to the same use."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

from oddsdesk.matching.periods import CLOCK_MARK
from oddsdesk.matching.thresholds import NUMBER_MARK
from oddsdesk.matching.vocabulary import is_filler, listed, tokens_of

CHOICES = frozenset({"or", "vs"})

_PREPOSITIONS = {
    **dict.fromkeys(("in", "at", "during"), "in"),
    **{word: word for word in ("against", "by", "for", "from", "on", "per", "to", "with")},
}
_BETWEEN_PHRASES = ("at", "for", "in", "of")
_ALWAYS_TELLING = ("against", "from", "by")
_IN_ANY_PLACE = {*CHOICES, "win"}
"""These words may stand anywhere: to win the cup is to be the cup winner."""
_OF_A_MOVE = ("to", "from")
_OPPOSED = ({"for", "against"}, {"with", "against"}, {"to", "from"}, {"to", "by"}, {"on", "by"})
_OF_AN_OBJECT = ("on", "to")
_UNLIKE_OF = ("against", "by", "from", "to", "with")
"""These prepositions can differ from "of": to speak to Ada is not to speak of Ada."""
_CHANGING_A_VERB = ("for", "with")
"""These prepositions change a verb: to play for Boston is not to play Boston."""


class Roles(NamedTuple):
    order: list[str]
    """The words, figures and prepositions that occur once."""
    phrases: dict[str, int]
    """The number of each word's phrase."""
    joins: dict[str, tuple[str, str]]
    """Maps each word that follows a preposition to that preposition and the word before it."""
    of_pairs: set[tuple[str, str]]
    """The words before and after each "of"."""

    def has_before_a_figure(self, preposition: str) -> bool:
        return any(word[0] == "#" and its[0] == preposition for word, its in self.joins.items())


@lru_cache(maxsize=1024)
def roles_of(text: str) -> Roles:
    """Return the words' roles, in a text whose figures and times of day are marks."""
    tokens: list[str] = []
    marked = text.replace(CLOCK_MARK, " oclock ").replace("/", " per ")
    for number, part in enumerate(parts := marked.split(NUMBER_MARK)):
        tokens += [*tokens_of(part), f"#{number}"] if number + 1 < len(parts) else tokens_of(part)
    joins, before, preposition = {}, "", None
    for token in tokens:
        if token in _PREPOSITIONS:
            preposition = _PREPOSITIONS[token]
        elif not is_filler(token):
            if preposition:
                joins[token] = preposition, before
            before, preposition = token, None
    order = [
        token
        for token, count in Counter(tokens).items()
        if count == 1 and token not in _IN_ANY_PLACE
        if _PREPOSITIONS.get(token, "in") != "in" or not is_filler(token)
        # A lone figure belongs to the same word wherever it stands.
        if token[0] != "#" or len(parts) > 2
    ]
    phrases = accumulate(int(token in _BETWEEN_PHRASES) for token in tokens)
    kept = [token for token in tokens if token == "of" or not is_filler(token)]
    of_pairs = {
        (a, b) for a, word, b in zip(kept, kept[1:], kept[2:], strict=False) if word == "of"
    }
    return Roles(order, dict(zip(tokens, phrases, strict=True)), joins, of_pairs)


def roles_differ(ours: Roles, theirs: Roles) -> bool:
    return (
        are_exchanged(ours, theirs)
        or _is_joined_otherwise(ours, theirs)
        or _is_joined_otherwise(theirs, ours)
    )


def figures_differ(ours: Roles, theirs: Roles) -> bool:
    """Whether only one goes to a figure or from it."""
    reached = [
        sorted(
            its[0] for word, its in each.joins.items() if word[0] == "#" and its[0] in _OF_A_MOVE
        )
        for each in (ours, theirs)
    ]
    return reached[0] != reached[1]


def is_opposed(ours: Roles, theirs: Roles) -> bool:
    """Whether they join one word in ways that point apart: for the bill, and against it."""
    return any(
        {preposition, theirs.joins[word][0]} in _OPPOSED
        for word, (preposition, _) in ours.joins.items()
        if word in theirs.joins
    )


def are_exchanged(ours: Roles, theirs: Roles, among: Collection[str] | None = None) -> bool:
    """Whether two words change places around a third, which moving one phrase never does.

    Unfolding a phrase is exempt: the Ohio mayoral election is the election for mayor of Ohio.
    """
    place = {word: at for at, word in enumerate(theirs.order)}
    return any(
        place[a] > place[pivot] > place[b]
        and (ours.phrases[a] == ours.phrases[b]) == (theirs.phrases[a] == theirs.phrases[b])
        for a, pivot, b in combinations([word for word in ours.order if word in place], 3)
        if among is None or (a in among and b in among)
    )


def _is_joined_otherwise(ours: Roles, theirs: Roles) -> bool:
    """Whether a preposition changes the meaning: a cut to 3% is not a cut by 3%."""
    for word, (preposition, before) in ours.joins.items():
        other, its_before = theirs.joins.get(word, (None, None))
        if other == preposition:
            continue
        if word[0] == "#":
            is_telling = preposition in _OF_A_MOVE
        elif (before, word) in theirs.of_pairs and preposition in _UNLIKE_OF:
            is_telling = before not in listed("associates") | listed("contests")
        elif other and before == its_before and before not in listed("contests"):
            is_telling = True
        elif preposition in _CHANGING_A_VERB and (before, word) in pairwise(theirs.order):
            is_telling = other is None and before not in listed("contests")
        else:
            is_their_subject = theirs.order[:1] == [word] and preposition in _OF_AN_OBJECT
            is_telling = is_their_subject or (
                preposition in _ALWAYS_TELLING and word in theirs.order
            )
        if is_telling:
            return True
    return False
