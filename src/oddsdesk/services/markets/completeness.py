"""Says how much of each venue's catalogue is held, and what reading the rest would take."""

from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from oddsdesk.model.contracts import SyncState
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import DAY, HOUR, Instant, in_words, optional_time, rfc3339
from oddsdesk.model.venues import Venue, profile_of
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import expected_venues, why_not_called

_OUT_OF_DATE = HOUR
_FULL_PASS_LASTS = 2 * DAY
"""The lists of changes miss a few markets, such as one that opens long after it was created."""


class PartialCatalogue(TypedDict):
    venue: Venue
    open_events_held: int
    open_events_estimated: int | None
    full_sync_at: str | None


def is_complete(state: SyncState, now: Instant) -> bool:
    """Whether every open market was listed lately, and no list of changes was cut since."""
    if state.full_at is None or now - state.full_at > _FULL_PASS_LASTS:
        return False
    return state.gap_at is None or state.gap_at <= state.full_at


def partial_catalogues(
    context: Context, states: Mapping[Venue, SyncState], venues: Sequence[Venue]
) -> list[PartialCatalogue]:
    """Return the size of each catalogue that a sync has read only in part."""
    return [
        PartialCatalogue(
            venue=venue,
            open_events_held=state.open_events,
            open_events_estimated=size.events if (size := profile_of(venue).catalogue) else None,
            full_sync_at=optional_time(state.full_at),
        )
        for venue in expected_venues(context, context.store.venues_shown(venues))
        for state in [states[venue]]
        if (state.current or state.last) and not is_complete(state, context.clock())
    ]


def full_pass_size(context: Context, venue: Venue) -> str:
    profile, days = profile_of(venue), context.settings.catalogue_closed_days
    ended = f", then the markets that ended in the last {days} day(s)" if days else ""
    if (size := profile.catalogue) is None:
        return f"A full sync of {profile.title} reads every open event{ended}. Its size is unknown."
    return (
        f"A full sync of {profile.title} reads about {size.events:,} open events "
        f"({size.megabytes:,} MB before compression){ended}."
    )


def unsearched(
    context: Context, states: Mapping[Venue, SyncState], venues: Sequence[Venue]
) -> list[Missing]:
    """Return what the catalogue lacks, which is nothing if it is complete and recent."""
    if not (shown := context.store.venues_shown(venues)):
        why = "This key is granted no such source. See get_coverage."
        names = " and ".join(profile_of(venue).title for venue in venues)
        return [Missing(what=f"{names} markets", why=why)]
    lacking = (_lacking(context, venue, states[venue]) for venue in expected_venues(context, shown))
    return list(filter(None, lacking))


def _lacking(context: Context, venue: Venue, state: SyncState) -> Missing | None:
    now, name, not_called = context.clock(), profile_of(venue).title, why_not_called(context, venue)
    cause = not_called or (state.error and f"The sync stopped: {state.error[1]}")
    is_old = state.last is not None and now - state.last.began_at > _OUT_OF_DATE
    if not is_complete(state, now):
        why = f"{_held(venue, state, now, not_called)} {cause or _next_step(venue, state)}"
        entry = Missing(what=f"{name} markets not yet searched", why=why)
    elif state.last and (state.error or is_old):
        age = in_words(now - state.last.began_at)
        entry = Missing(
            what=f"{name} markets listed or changed since {rfc3339(state.last.began_at)}",
            why=f"The last sync began {age} ago. {cause or 'A server makes a new one.'}",
        )
    else:
        return None
    if state.error and not not_called:
        entry["reason"] = state.error[0]
    return entry


def _held(venue: Venue, state: SyncState, now: Instant, not_called: str | None) -> str:
    if not (state.current or state.last):
        if not_called:
            return "Only what `oddsdesk import` or a look-up brought is held."
        return "The first sync has read nothing yet."
    size = profile_of(venue).catalogue
    total = f" of about {size.events:,}" if size and state.open_events < size.events else ""
    held = f"The index holds {state.open_events:,}{total} open events"
    if state.last is None:
        return f"{held} so far."
    if state.full_at is not None:
        return f"{held}. All were last read {in_words(now - state.full_at)} ago."
    age = now - state.last.began_at
    when = f", as of {in_words(age)} ago" if age > _OUT_OF_DATE else ""
    return f"{held}: busy ones, games and new ones{when}."


def _next_step(venue: Venue, state: SyncState) -> str:
    if state.last is None:
        return "A server carries on with the first sync; `oddsdesk sync` finishes it."
    size = profile_of(venue).catalogue
    return f"`oddsdesk sync --full` reads all{f' ({size.megabytes:,} MB)' if size else ''}."
