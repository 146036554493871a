"""A view holds the current quotes of one event's market type at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from msgspec import structs

from oddsdesk.model.events import Event
from oddsdesk.model.quotes import CurrentQuote, StoredSnapshot
from oddsdesk.model.refusal import Missing
from oddsdesk.model.time import HOUR, Instant, in_words
from oddsdesk.pricing.current_quotes import current_quotes
from oddsdesk.pricing.screening import STALE_AFTER, screen
from oddsdesk.services.odds.arguments import Phase
from oddsdesk.services.odds.disagreements import describe_disagreement
from oddsdesk.services.odds.reference import operator_count, reference_books

CLOSING_WINDOW = 6 * HOUR
"""A last price older than this at the start is only the latest one held, not a close."""


@dataclass(frozen=True)
class View:
    event: Event
    market_type: str
    moment: Instant
    phase: Phase
    quotes: list[CurrentQuote]
    notes: list[Missing] = field(default_factory=list)

    @property
    def usable(self) -> list[CurrentQuote]:
        return [item for item in self.quotes if item.reason is None]

    @property
    def suspects(self) -> list[CurrentQuote]:
        return [item for item in self.quotes if item.reason == "suspect"]


def validated(
    current: Sequence[CurrentQuote], event: Event, market_type: str
) -> list[CurrentQuote]:
    """Return each quote with the reason why it is kept out of the consensus, if there is one."""
    quotes = [item.quote for item in current]
    verdicts = screen(quotes, starts_at=event.starts_at, sport=event.sport, market_type=market_type)
    items = [
        item if reason is item.reason is None else CurrentQuote(item.quote, item.snapshot, reason)
        for item, reason in zip(current, verdicts.reasons, strict=True)
    ]
    for index, rivals in verdicts.rivals.items():
        words = describe_disagreement(event, quotes[index], [quotes[rival] for rival in rivals])
        items[index] = items[index]._replace(disagreement=words)
    return items


def with_contracts(view: View, contracts: Sequence[CurrentQuote]) -> View:
    """Add the venues' quotes. If there are enough books, no contract changes which are usable."""
    event = view.event
    relayed = {(item.quote.source, item.quote.line): item.quote for item in view.usable}
    shapes = {i.quote.line: i.quote.outcomes for i in view.usable}
    direct = {}
    for quote, snapshot, *_ in contracts:
        rival = relayed.get(key := (quote.source, quote.line))
        if rival is None or (quote.fault is None and quote.seen_at >= rival.seen_at):
            is_alike = quote.fault or shapes.get(quote.line, quote.outcomes) == quote.outcomes
            own = quote if is_alike else structs.replace(quote, fault="different_outcomes")
            direct[key] = CurrentQuote(own, snapshot)
    if not direct:
        return view
    held = [item for item in view.quotes if (item.quote.source, item.quote.line) not in direct]
    quotes = validated([*held, *direct.values()], event, view.market_type)
    if has_enough_references(view, ["books"]):
        return replace(view, quotes=held + quotes[len(held) :])
    latest = max(item.snapshot.known_at for item in quotes)
    return _in_its_phase(replace(view, quotes=quotes, phase="pre_game"), latest)


def view_from(
    snapshots: Sequence[StoredSnapshot], event: Event, market_type: str, moment: Instant
) -> View:
    quotes = validated(current_quotes(snapshots, event.away), event, market_type)
    view = View(event, market_type, moment, "pre_game", quotes)
    return _in_its_phase(view, snapshots[-1].known_at) if snapshots else view


def _in_its_phase(view: View, last_snapshot_at: Instant) -> View:
    if last_snapshot_at > view.event.starts_at:
        return replace(view, phase="in_play")
    if view.moment >= view.event.starts_at and _has_closed(view, CLOSING_WINDOW):
        return replace(view, phase="closing")
    return view


def close_from(last: View, earlier: View | None) -> View:
    """Return a market's close, given what stood at the start.

    Where too few sources stood then, `earlier` is the last view in which enough did.
    """
    view, cause = last, "none were captured"
    if earlier:
        # Sources that came to contradict each other may have been following late news.
        is_close = _has_closed(earlier, STALE_AFTER) and not last.suspects
        phase: Phase = "closing" if is_close else "pre_game"
        view = replace(earlier, moment=last.event.starts_at, phase=phase)
        cause = "fewer than two sources closed"
        if last.suspects:
            cause = f"the last prices contradict each other ({last.suspects[0].disagreement})"
    if view.phase == "pre_game" and view.usable and view.event.status != "vanished":
        why = f"{cause}, so these are the latest earlier prices"
        view.notes.append(Missing(what="closing prices", why=why))
    return view


def with_caveats(view: View) -> View:
    """Adds what a reader must know about the times behind these prices."""
    event, notes = view.event, list(view.notes)
    if event.status == "vanished":
        why = "the feed dropped this id without showing it in play; it may be postponed or relisted"
        notes.append(Missing(what="the game itself", why=why))
    if event.start_is_date_only:
        why = "only the date is known, and the end of that day stands for the start"
        notes.append(Missing(what="start time", why=why))
    if any(item.snapshot.timing != "timed" for item in view.quotes):
        why = "the feed gives none; each counts from the latest time it could have been collected"
        notes.append(Missing(what="price times", why=why))
    elif view.phase == "closing" and (gap := event.starts_at - _last_seen(view)) > STALE_AFTER:
        why = f"the last before the start were seen {in_words(gap)} before it"
        notes.append(Missing(what="later prices", why=why))
    return replace(view, notes=notes) if notes != view.notes else view


def has_enough_references(view: View, reference: Sequence[str] | None) -> bool:
    books, needed = reference_books(view.usable, reference)
    return operator_count(books) >= needed


def _last_seen(view: View) -> Instant:
    usable = view.usable
    at_books = [item.quote.seen_at for item in usable if not item.is_contract]
    return max(at_books or [item.quote.seen_at for item in usable or view.quotes])


def _has_closed(view: View, window: int) -> bool:
    timings = {item.snapshot.timing for item in view.usable or view.quotes}
    if view.event.status == "vanished" or not timings or "pre_closing" in timings:
        return False
    return view.event.starts_at - _last_seen(view) <= window


def is_in_play(view: View, *, is_past: bool) -> bool:
    """Whether in-play prices are the answer. For the present, they must still be arriving."""
    if view.phase != "in_play" or is_past:
        return view.phase == "in_play"
    is_fresh = bool(view.quotes) and view.moment - _last_seen(view) <= STALE_AFTER
    return is_fresh and not view.event.completed
