"""`link` and `unlink` record manual overrides of whether two things are the same.

To accept a new kind of id, add its finder to `FINDERS`, and add to `OVERRIDE_TARGETS` each pair of
kinds that it can be part of. Read the overrides with `db.overrides.of_kind`. A transcript's links
also change the log of mentions, so the mentions service keeps them.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from oddsdesk.matching.team_aliases import fit, is_swapped
from oddsdesk.model.contracts import YES_NO, Listed
from oddsdesk.model.games import ManualOverride, Verdict
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import TRANSCRIPT
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.services.context import Context, Transaction
from oddsdesk.services.games import EVENTS, Linker
from oddsdesk.services.matches.comparer import CONTRACTS, Comparer
from oddsdesk.services.matches.event_links import link_outcomes
from oddsdesk.services.matches.matcher import Matcher
from oddsdesk.services.mentions.links import link_transcript
from oddsdesk.venues.registry import references_in

Wish = Literal["link", "same", "inverse", "different", "forget"]
"""The operator's request. With `link`, the desk works out which way round the two are."""


class Named(NamedTuple):
    kind: str
    id: str
    title: str


class OverrideTarget(NamedTuple):
    kind: str
    """The kind under which the override is stored."""
    one: Named
    other: Named
    likely: Callable[[], Verdict | None]
    """Returns `same` or `inverse` if the two show which they are."""


class OverrideResult(TypedDict):
    kind: str
    one: str
    other: str
    verdict: Verdict | None
    at: str
    titles: list[str]
    notes: list[str]


def override(context: Context, one: str, other: str, wish: Wish) -> OverrideResult:
    now = context.clock()
    if wish != "inverse" and (result := _on_transcript(context, one, other, wish)):
        return result
    with context.store.write() as db:
        first, second = sorted(_find(db, typed.strip(), now) for typed in (one, other))
        if _are_events_of_questions(db, first, second, now):
            ruled = None if wish == "forget" else "same" if wish == "link" else wish
            notes = link_outcomes(db, first.id, second.id, ruled, now)
            return _override_result(CONTRACTS, first, second, ruled, now, notes)
        if (target_of := OVERRIDE_TARGETS.get((first.kind, second.kind))) is None:
            raise Refusal(
                "invalid_argument", f"No {first.kind} can be linked to any {second.kind}."
            )
        target = target_of(db, first, second, now)
        one_id, other_id = target.one.id, target.other.id
        if one_id == other_id:
            raise Refusal("invalid_argument", "These two name the same thing.")
        verdict = None if wish == "forget" else target.likely() if wish == "link" else wish
        if verdict:
            # Later than every earlier override, which it may have to outrank.
            at = max([now, *(each.at + 1 for each in db.overrides.of_kind(target.kind))])
            db.overrides.put(ManualOverride(target.kind, one_id, other_id, verdict, at))
        elif wish == "forget":
            db.overrides.remove(target.kind, one_id, other_id)
        else:
            raise Refusal(
                "invalid_argument",
                "Their names do not show which side is which. Add --same if the home sides or the "
                "first outcomes are one, or --inverse if they are opposite.",
                alternatives=[each._asdict() for each in (target.one, target.other)],
            )
    return _override_result(target.kind, target.one, target.other, verdict, now, [])


def overrides(context: Context) -> list[ManualOverride]:
    with context.store.read() as db:
        spoken = (
            ManualOverride(TRANSCRIPT, event_id, target, "same" if linked else "different", at)
            for event_id, target, linked, at in db.mention_markets.links()
        )
        return sorted([*db.overrides.all(), *spoken], key=lambda each: each.at)


def _override_result(
    kind: str, one: Named, other: Named, verdict: Verdict | None, at: Instant, notes: list[str]
) -> OverrideResult:
    return OverrideResult(
        kind=kind,
        one=one.id,
        other=other.id,
        verdict=verdict,
        at=rfc3339(at),
        titles=[one.title, other.title],
        notes=notes,
    )


def _on_transcript(context: Context, one: str, other: str, wish: Wish) -> OverrideResult | None:
    verdict = None if wish == "forget" else "same" if wish == "link" else wish
    linked = None if verdict is None else verdict == "same"
    if (link := link_transcript(context, one, other, linked=linked)) is None:
        return None
    held, now = link.transcript, context.clock()
    with context.store.read() as db:
        target = _find(db, link.target, now)
    title = ", ".join(filter(None, (held.title, held.speaker, held.day)))
    named = Named(TRANSCRIPT, held.event_id, title)
    return _override_result(TRANSCRIPT, named, target, verdict, now, link.notes)


def _find(db: Transaction, typed: str, now: Instant) -> Named:
    if found := next(filter(None, (find(db, typed, now) for find in FINDERS)), None):
        return found
    if db.transcripts.get(typed):
        raise Refusal(
            "invalid_argument",
            f"{typed} is a transcript. It is linked, without --inverse, to a mention market or to "
            "an event of them. `oddsdesk call get_calendar` lists those that are held.",
        )
    raise Refusal(
        "not_found",
        f"Nothing held has the id {typed[:100]}. `oddsdesk search`, and `oddsdesk call` with "
        "list_events or get_calendar, find ids.",
    )


def _event(db: Transaction, typed: str, now: Instant) -> Named | None:
    if event := db.events.get(typed, now):
        return Named(EVENTS, event.event_id, f"{event.name}, {rfc3339(event.starts_at)}")
    held = [db.contracts.event(typed, now)]
    if not _listed(db, typed):  # A game's slug is also its winner market's.
        held += [db.contracts.event_named(named, now) for named in references_in(typed)]
    return next((Named(EVENTS, e.event.event_id, e.event.title) for e in held if e), None)


def _contract(db: Transaction, typed: str, _now: Instant) -> Named | None:
    if (listed := _listed(db, typed)) is None:
        return None
    title = " / ".join(dict.fromkeys(filter(None, [listed.title, listed.contract.label])))
    return Named(CONTRACTS, listed.contract.market_id, title)


def _listed(db: Transaction, typed: str) -> Listed | None:
    found = (db.contracts.named(named) for named in references_in(typed) if not named.is_event)
    return next(filter(None, found), None)


def _are_events_of_questions(db: Transaction, one: Named, other: Named, now: Instant) -> bool:
    """Whether these are two venues' events of which neither is a game."""
    held, linker = db.contracts.events_of([one.id, other.id], now), Linker(db, now)
    return len(held) == 2 and not any(map(linker.fixture, held))


def _two_events(db: Transaction, one: Named, other: Named, now: Instant) -> OverrideTarget:
    linker = Linker(db, now)
    ours, theirs = linker.fixture(one.id), linker.fixture(other.id)
    if ours is None or theirs is None:
        raise Refusal(
            "invalid_argument",
            f"{(other if ours else one).id} is not a game of two sides in a known league. Link "
            "contracts one by one, or add the league to teams.toml.",
        )
    if ours == theirs:
        raise Refusal("invalid_argument", "These are one feed's listings of one game.")

    def likely() -> Verdict | None:
        swapped = is_swapped(ours.league, ours.sides, theirs.sides)
        straight, crossed = (
            any(fit(ours.league, *pair) for pair in zip(ours.sides, order, strict=True))
            for order in (theirs.sides, theirs.sides[::-1])
        )
        if swapped is None and straight == crossed:
            return None
        return "inverse" if (crossed if swapped is None else swapped) else "same"

    first, second = (
        named._replace(
            title=f"{fixture.sides[0]} (home) vs {fixture.sides[1]}, {rfc3339(fixture.starts_at)}"
        )
        for named, fixture in ((one, ours), (other, theirs))
    )
    return OverrideTarget(EVENTS, first, second, likely)


def _two_contracts(db: Transaction, one: Named, other: Named, now: Instant) -> OverrideTarget:
    def likely() -> Verdict | None:
        ours, theirs = _listed(db, one.id), _listed(db, other.id)
        if ours is None or theirs is None:
            return None
        matcher = Matcher(Linker(db, now))
        found = Comparer(matcher, ours).unaided(matcher.question(theirs))
        is_plain = ours.contract.outcomes == theirs.contract.outcomes == YES_NO
        is_in_doubt = any(why.startswith("polarity") for why in found.reasons)
        if found.objections and (found.is_inverse or is_in_doubt or not is_plain):
            return None
        return "inverse" if found.is_inverse else "same"

    return OverrideTarget(CONTRACTS, one, other, likely)


def _contract_and_event(
    db: Transaction, contract: Named, event: Named, now: Instant
) -> OverrideTarget:
    """Return the override target for the contract's game and the event."""
    listed = _listed(db, contract.id)
    own = listed and _event(db, listed.contract.event_id or "", now)
    return _two_events(db, own or contract, event, now)


FINDERS: list[Callable[[Transaction, str, Instant], Named | None]] = [_event, _contract]
OVERRIDE_TARGETS: dict[
    tuple[str, str], Callable[[Transaction, Named, Named, Instant], OverrideTarget]
] = {
    # Each pair of kinds is in alphabetical order.
    (CONTRACTS, CONTRACTS): _two_contracts,
    (CONTRACTS, EVENTS): _contract_and_event,
    (EVENTS, EVENTS): _two_events,
}
