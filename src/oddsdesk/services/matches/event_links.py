"""Applies one manual override to the matching outcomes of two venues' events."""

from typing import NamedTuple

from oddsdesk.matching.outcomes import paired_outcomes
from oddsdesk.matching.questions import Question
from oddsdesk.model.games import ManualOverride, Verdict
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Transaction
from oddsdesk.services.games import Linker
from oddsdesk.services.matches.comparer import CONTRACTS
from oddsdesk.services.matches.matcher import Matcher

_MOST_NAMED = 10


class _Events(NamedTuple):
    ours: list[Question]
    theirs: list[Question]

    def joins(self, override: ManualOverride) -> bool:
        return all({override.one, override.other} & {*map(_id, its)} for its in self)


def link_outcomes(
    db: Transaction, one: str, other: str, verdict: Verdict | None, now: Instant
) -> list[str]:
    """Override each pair of outcomes, or with no verdict forget the overrides. Return notes."""
    matcher = Matcher(Linker(db, now))
    events = _Events(*(matcher.read(db.contracts.of_events([key])) for key in (one, other)))
    held = db.overrides.of_kind(CONTRACTS)
    between = list(filter(events.joins, held))
    if verdict is None:
        for each in between:
            db.overrides.remove(CONTRACTS, each.one, each.other)
        return [f"{len(between)} override(s) on their markets are forgotten."]
    if verdict == "inverse":
        raise Refusal("invalid_argument", "Only two markets can be inverse. Name them one by one.")
    if not (pairs := paired_outcomes(*events) if all(events) else []):
        raise Refusal(
            "invalid_argument",
            "No market of one event names the same outcome as one of the other. Link the markets "
            "one by one or, if these are games, add their league to teams.toml.",
        )
    apart = {frozenset(each[1:3]) for each in between if each.verdict != verdict}
    at, notes = max([now, *(each.at + 1 for each in held)]), []
    for pair in pairs:
        ours, theirs = sorted(map(_id, pair))
        is_kept = verdict == "same" and {ours, theirs} in apart
        if not is_kept:
            db.overrides.put(ManualOverride(CONTRACTS, ours, theirs, verdict, at))
        notes.append(
            f"{'As ruled before' if is_kept else 'Paired'}: {' = '.join(map(_name, pair))}"
        )
    paired = {_id(each) for pair in pairs for each in pair}
    if left := [_name(each) for its in events for each in its if _id(each) not in paired]:
        more = f", and {len(left) - _MOST_NAMED} more" * (len(left) > _MOST_NAMED)
        notes.append(f"Not paired: {'; '.join(left[:_MOST_NAMED])}{more}.")
    return notes


def _id(question: Question) -> str:
    return question.listed.contract.market_id


def _name(question: Question) -> str:
    return f"{question.listed.contract.label or question.listed.title} ({question.venue})"
