"""Checks whether two titles that share their words also ask about the same person or thing.

A driver is not his team, and a leader is not her party. The difference often lies in a possessive,
an article or a linking verb, all of which the comparison of words leaves out.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from oddsdesk.matching.questions import Wording
from oddsdesk.matching.vocabulary import is_filler, listed, tokens_of, words_of
from oddsdesk.model.words import spelled

_APOSTROPHE = re.compile(r"(?<=[\w.])(?<!men)['\u2019]s\b|(?<=\ws)['\u2019](?!\w)")
_NAME_AND_S = re.compile(r"(\w+)['\u2019]s\b")
_OWNS = "0owns0"
"""This token marks where a title had a possessive apostrophe."""
_INDEFINITE = ("a", "an", "any")
_ARTICLES = (*_INDEFINITE, "the")
_WON = ("championship", "nomination")
_BEING, _HAVING = ("be", "become", "is"), ("get", "has", "have")


class Possession(NamedTuple):
    owner: str
    """The last word of the owner's name."""
    owned: str | None
    """The next word, or None if the possessive is a name by itself, as a shop's often is."""
    is_subject: bool


def referents_differ(ours: Wording, theirs: Wording) -> str | None:
    """Return the word that the two titles may use for different things, if there is one."""
    checks = _lone_associates, _lost_owners, _lost_heads, _indefinite_names, _had_and_not_been
    found = (
        word
        for check in checks
        for one, other in ((ours, theirs), (theirs, ours))
        for word in check(one, other)
    )
    return next(found, None)


def _lone_associates(ours: Wording, theirs: Wording) -> Iterator[str]:
    """Find a team, a son or a coach that only one title has, whatever the other's rules say."""
    return (w for w in ours.words if w in listed("associates") and w not in theirs.words)


def _lost_owners(ours: Wording, theirs: Wording) -> Iterator[str]:
    """Find each owner whom the other title names, but not as the owner of the same thing."""
    written = spelled(theirs.rest).split()
    for each in _possessions(ours):
        if each.owner not in theirs.words or each.owned in listed("readings"):
            continue
        # McDonalds is McDonald's without its apostrophe, but Jones is not Jones's.
        lacks_apostrophe = any(
            f"{name}s" in written and words_of(name) == (each.owner,)
            for name in _NAME_AND_S.findall(ours.rest)
        )
        if not (lacks_apostrophe or _is_stated(each, theirs)):
            yield each.owner


def _possessions(wording: Wording) -> list[Possession]:
    tokens = _tokens(_APOSTROPHE.sub(f" {_OWNS} ", wording.rest))
    found = []
    for at, token in enumerate(tokens):
        if token == _OWNS and at and not is_filler(tokens[at - 1]):
            owned = next((word for word in tokens[at + 1 : at + 2] if not is_filler(word)), None)
            is_subject = all(
                word in wording.names or word in ("will", *_ARTICLES) for word in tokens[:at]
            )
            found.append(Possession(tokens[at - 1], owned, is_subject))
    return found


def _tokens(text: str) -> list[str]:
    """Return its tokens without the "win" that is put in to read "champion" and "nominee"."""
    return [
        word
        for word, following in pairwise([*tokens_of(text), ""])
        if word != "win" or following not in _WON
    ]


def _is_stated(possession: Possession, wording: Wording) -> bool:
    """Whether the title has it in any form: X's coach, the coach of X, or the X coach."""
    owner, owned, is_subject = possession
    if any((each.owner, each.owned) == (owner, owned) for each in _possessions(wording)):
        return True
    tokens = _tokens(wording.rest)
    if owned is None or owner not in tokens:
        return False
    if (owner, owned) in pairwise(tokens):
        # What follows the subject may be its verb, unless it is a noun that is listed.
        return not is_subject or owned in listed("associates") | listed("attributes")
    return owned in _head_before(owner, tokens, wording)


def _head_before(owner: str, tokens: list[str], wording: Wording) -> list[str]:
    """Return the words before "of" in "the head coach of X", given X's last word."""
    before = tokens[: tokens.index(owner)]
    while before and before[-1] != "of" and before[-1] in {"the", *wording.names}:
        before.pop()
    if before[-1:] not in (["of"], ["to"]):
        return []
    head: list[str] = []
    for word in reversed(before[:-1]):
        if is_filler(word):
            break
        head.append(word)
    return head if before[-1] == "of" else [w for w in head[:1] if w in listed("associates")]


def _lost_heads(ours: Wording, theirs: Wording) -> Iterator[str]:
    """Find "the landlord of X" where the other title's subject is X alone."""
    tokens = tokens_of(ours.rest)
    for subject in (word for word in theirs.words[:1] if word in ours.names and word in tokens):
        head = _head_before(subject, tokens, ours)[:1]
        yield from (w for w in head if w not in theirs.words and w not in listed("readings"))


def _indefinite_names(ours: Wording, theirs: Wording) -> Iterator[str]:
    """Find "a Kennedy" against "Kennedy". A party does win where one of its members wins."""
    name = _indefinite_subject(ours)
    is_another = name and name not in listed("parties") and name != _indefinite_subject(theirs)
    if name and is_another and theirs.rest.startswith("will ") and theirs.words[:1] == [name]:
        yield name


def _indefinite_subject(wording: Wording) -> str | None:
    match tokens_of(wording.rest):
        case ["will", article, name, *_] if article in _INDEFINITE and name in wording.names:
            return name
    return None


def _had_and_not_been(ours: Wording, theirs: Wording) -> Iterator[str]:
    """Find "have a coach" against "be a coach". "There will be" says that one is had."""
    tokens, others = tokens_of(ours.rest), tokens_of(theirs.rest)
    had = [
        noun
        for verb, article, noun in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if verb in _HAVING and article in _ARTICLES
    ]
    bare = [word for word in others if word not in _ARTICLES]
    if "there" not in bare:
        yield from (w for verb, w in pairwise(bare) if verb in _BEING and w in had)
