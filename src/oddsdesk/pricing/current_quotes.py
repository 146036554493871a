"""Works out the current quotes from the latest snapshot of each scope."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, HOME, CurrentQuote, Quote, StoredSnapshot
from oddsdesk.model.scopes import covers
from oddsdesk.model.sources import source_of
from oddsdesk.model.time import Instant
from oddsdesk.pricing.assembly import outcome_order
from oddsdesk.pricing.screening import STALE_AFTER

_OTHER_SIDE = {HOME: AWAY, AWAY: HOME}
_ROUNDING = 0.00999  # Between American odds and the same price cut to two decimal places.


def current_quotes(snapshots: Iterable[StoredSnapshot], away: str | None) -> list[CurrentQuote]:
    """Return the quotes that are current after the snapshots, which come oldest first.

    A later snapshot replaces the quotes that it repeats and withdraws those that it covers, but
    never another feed's. Snapshots of one instant add up, since neither is the later one. `away` is
    the event's away side, for snapshots from when the feed called that side home.
    """
    by_feed: dict[str, list[StoredSnapshot]] = {}
    for snapshot in with_one_key_a_source(list(snapshots)):
        by_feed.setdefault(snapshot.evidence.feed, []).append(snapshot)
    feeds = [_of_one_feed(its, away) for _, its in sorted(by_feed.items())]
    held = feeds[0] if len(feeds) == 1 else _each_book_once(feeds)
    return in_one_spelling(held) if len({id(item.snapshot) for item in held}) > 1 else held


def with_one_key_a_source(snapshots: list[StoredSnapshot]) -> list[StoredSnapshot]:
    """Give a source one key where the snapshots spell it in several ways.

    Its later prices then replace its earlier ones. Its usual key is taken if that is among them.
    """
    if len(snapshots) < 2:
        return snapshots
    keys = {quote.source for snapshot in snapshots for quote in snapshot.quotes}
    sites = {key: source_of(key).site for key in keys}
    if len(set(sites.values())) == len(keys):
        return snapshots
    best_last = sorted(keys, key=lambda key: (key != sites[key], key), reverse=True)
    chosen = {sites[key]: key for key in best_last}

    def respelt(quotes: list[Quote]) -> list[Quote]:
        return [replace(quote, source=chosen[sites[quote.source]]) for quote in quotes]

    return [snapshot._replace(quotes=respelt(snapshot.quotes)) for snapshot in snapshots]


def _each_book_once(feeds: list[list[CurrentQuote]]) -> list[CurrentQuote]:
    """Keep each book's quotes from one feed, preferring valid, recent and timestamped ones."""

    def merit(items: list[CurrentQuote]) -> tuple[bool, Instant]:
        lead = STALE_AFTER if items[0].snapshot.timing == "timed" else 0
        return any(item.quote.fault is None for item in items), _last_seen(items) + lead

    rivals: dict[tuple[str, str | None], dict[int, list[CurrentQuote]]] = {}
    for feed, held in enumerate(feeds):
        for item in held:
            rivals.setdefault(_book_of(item.quote), {}).setdefault(feed, []).append(item)
    return [item for by_feed in rivals.values() for item in max(by_feed.values(), key=merit)]


def _of_one_feed(snapshots: list[StoredSnapshot], away: str | None) -> list[CurrentQuote]:
    held: list[CurrentQuote] = []
    for _, tied in groupby(snapshots, key=lambda snapshot: snapshot.known_at):
        arrived: dict[tuple[str, str | None], list[CurrentQuote]] = {}
        for snapshot in tied:
            held = [
                item
                for item in held
                if not covers(snapshot.scope, item.snapshot.scope, item.quote.source)
            ]
            for key, items in _by_source(snapshot, away).items():
                if key not in arrived or _last_seen(items) > _last_seen(arrived[key]):
                    arrived[key] = items
                elif _last_seen(items) == _last_seen(arrived[key]):
                    arrived[key] = [_unless_disputed(item, arrived[key]) for item in items]
        held = [item for item in held if _book_of(item.quote) not in arrived]
        held += [item for items in arrived.values() for item in items]
    return held


def replay(
    before: Iterable[StoredSnapshot], since: Iterable[StoredSnapshot], away: str | None
) -> Iterator[tuple[list[StoredSnapshot], list[CurrentQuote]]]:
    """Yield the snapshots of each instant in `since`, and the current quotes after them.

    `before` is the latest of each scope when the replay begins. Both are oldest first.
    """
    latest = list(before)
    for _, group in groupby(since, key=lambda snapshot: snapshot.known_at):
        arrived = list(group)
        latest = latest_by_scope([*latest, *arrived])
        yield arrived, current_quotes(latest, away)


def latest_by_scope(snapshots: Iterable[StoredSnapshot]) -> list[StoredSnapshot]:
    """Return each scope's last snapshots among these, which come oldest first and stay so."""
    listed = list(snapshots)
    last = {(each.evidence.feed, each.scope): each.evidence.at for each in listed}
    return [each for each in listed if last[each.evidence.feed, each.scope] == each.evidence.at]


def _by_source(
    snapshot: StoredSnapshot, away: str | None
) -> dict[tuple[str, str | None], list[CurrentQuote]]:
    swapped = snapshot.home is not None and away is not None and fold(snapshot.home) == fold(away)
    grouped: dict[tuple[str, str | None], list[CurrentQuote]] = {}
    for quote in snapshot.quotes:
        item = CurrentQuote(_swapped(quote) if swapped else quote, snapshot)
        grouped.setdefault(_book_of(quote), []).append(item)
    return grouped


def _book_of(quote: Quote) -> tuple[str, str | None]:
    return quote.source, quote.subject and fold(quote.subject)


def in_one_spelling(held: list[CurrentQuote]) -> list[CurrentQuote]:
    """Spell each player or runner one way, since files differ in letter case and accents."""
    names = {name for quote, *_ in held for name in (quote.subject or "", *quote.outcomes)}
    usual = {fold(name): name for name in sorted(names, key=lambda name: (name.istitle(), name))}
    if len(usual) == len(names):
        return held
    respelt = []
    for quote, snapshot, *_ in held:
        subject = quote.subject and usual[fold(quote.subject)]
        outcomes = tuple(usual[fold(name)] for name in quote.outcomes)
        respelt.append(CurrentQuote(replace(quote, subject=subject, outcomes=outcomes), snapshot))
    return respelt


def _unless_disputed(item: CurrentQuote, rivals: list[CurrentQuote]) -> CurrentQuote:
    """Mark a quote as conflicting if another capture gives its book another price at that time."""
    quote = item.quote
    for rival, *_ in rivals:
        if (rival.line, rival.outcomes, rival.seen_at) != (
            quote.line,
            quote.outcomes,
            quote.seen_at,
        ):
            continue
        apart = max(abs(ours - theirs) for ours, theirs in zip(quote.odds, rival.odds, strict=True))
        if apart > _ROUNDING or rival.fault == "conflicting_prices":
            return item._replace(quote=replace(quote, fault="conflicting_prices"))
    return item


def _last_seen(items: list[CurrentQuote]) -> Instant:
    return max(item.quote.seen_at for item in items)


def _swapped(quote: Quote) -> Quote:
    if not _OTHER_SIDE.keys() & quote.outcomes:
        return quote
    prices = {
        _OTHER_SIDE.get(o, o): odds for o, odds in zip(quote.outcomes, quote.odds, strict=True)
    }
    outcomes = tuple(sorted(prices, key=outcome_order))
    return replace(
        quote,
        outcomes=outcomes,
        odds=tuple(prices[outcome] for outcome in outcomes),
        line=None if quote.line is None else 0.0 - quote.line,
    )
