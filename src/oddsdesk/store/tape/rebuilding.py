"""Rebuilds a recording's index from its tape files, after the database has lost it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.tape import RECOVERED, Recording, Sealed, TapeHeader, TapeMarket, venue_of
from oddsdesk.model.time import Instant
from oddsdesk.model.venues import VENUES
from oddsdesk.replay.rows import Indexer, fault_of
from oddsdesk.store.tape.files import TapeFileKey, decode, describe
from oddsdesk.store.tape.storage import TapeStorage
from oddsdesk.venues.registry import adapter_of

_DAMAGED = "It does not match the hash in its name."
_RIVALLED = "Its recording has another file of the same number."
_UNORIENTED = (
    "Version 0.1.0 wrote it, and it does not say which outcome its prices are of. Import its "
    "stream or bundle again."
)


@dataclass
class Rebuilt:
    """A recording's index as its files give it. Nothing is stored until `save`."""

    key: str
    files: list[TapeFileKey] = field(default_factory=list)
    refused: dict[TapeFileKey, str] = field(default_factory=dict)
    markets: dict[str, TapeMarket] = field(default_factory=dict)
    sealed: list[Sealed] = field(default_factory=list)
    breaks: int = 0
    """The number of places where a file may be missing between two others, leaving a gap."""
    is_described_in_full: bool = True
    last_row_at: dict[str, Instant] = field(default_factory=dict)


def rebuild(
    store: TapeStorage, key: str, stored: Collection[TapeFileKey], journal_from: int | None = None
) -> Rebuilt:
    """Read a recording's files. `journal_from` is the first that its journal has yet to seal."""
    with store.read() as db:
        indexed, described = set(db.recordings.files(key)), db.recordings.described(key)
    rebuilt, indexer = Rebuilt(key, markets=described), Indexer(key, {})
    sealed = [file for file in stored if journal_from is None or file.number < journal_from]
    for file in _one_of_each_number(rebuilt, sealed, indexed):
        try:
            _add(rebuilt, indexer, file, store.tape_files.read(*file))
        except _Unusable as unusable:
            rebuilt.refused[file] = str(unusable)
    if not (rebuilt.files and journal_from == rebuilt.files[-1].number + 1):
        _end_runs(rebuilt, indexer)
    for market_id in rebuilt.last_row_at.keys() - rebuilt.markets.keys():
        rebuilt.markets[market_id] = _presumed(rebuilt, market_id)
        rebuilt.is_described_in_full = False
    return rebuilt


def save(
    store: TapeStorage, rebuilt: Rebuilt, now: Instant, journal_from: int | None = None
) -> None:
    """Replace the recording's index. With a journal it stays open, for that to be sealed."""
    key, until = rebuilt.key, max(rebuilt.last_row_at.values(), default=0)
    with store.write() as db:
        if not rebuilt.files and journal_from is None:
            db.recordings.remove(key)
            return
        if db.recordings.get(key) is None:
            db.recordings.add(Recording(key, RECOVERED, imported_at=now))
        db.recordings.clear_index(key)
        db.recordings.describe(key, rebuilt.markets.values())
        for each in rebuilt.sealed:
            db.recordings.index(each)
        db.recordings.change(
            key,
            sealed_until=until,
            file_count=rebuilt.files[-1].number + 1 if journal_from is None else journal_from,
            alive_at=None if journal_from is None else 0,
        )


class _Unusable(Exception):
    """A tape file cannot be indexed, for the reason in the message."""


def _one_of_each_number(
    rebuilt: Rebuilt, files: list[TapeFileKey], indexed: set[TapeFileKey]
) -> Iterator[TapeFileKey]:
    """Yield one version of each file: of two, the one that the index has, or else neither."""
    for _, group in groupby(sorted(files), key=lambda file: file.number):
        versions = set(group)
        chosen = versions if len(versions) == 1 else versions & indexed
        rebuilt.refused |= dict.fromkeys(versions - chosen, _RIVALLED)
        yield from chosen


def _add(rebuilt: Rebuilt, indexer: Indexer, file: TapeFileKey, content: bytes | None) -> None:
    if content is None:
        raise _Unusable(_DAMAGED)
    try:
        ids, header = describe(content)
        rows = decode(content, ids)
    except Refusal as refusal:
        if refusal.code != "invalid_argument":
            raise
        raise _Unusable(refusal.message) from None
    if fault := fault_of(rows, 0) if len(rows) else "it has no rows":
        raise _Unusable(f"It cannot be used: {fault}.")
    if header is None and any(map(_needs_asset, set(ids) - rebuilt.markets.keys())):
        raise _Unusable(_UNORIENTED)
    if rebuilt.files and not _follows(file, header, rebuilt.files[-1]):
        _end_runs(rebuilt, indexer)
        rebuilt.breaks += 1
    for market in header.markets if header else ():
        rebuilt.markets.setdefault(market.market_id, market)
    sealed = indexer.index(rows, ids, file.number, file.sha256)
    rebuilt.last_row_at |= {part.market_id: part.last_at for part in sealed.parts}
    rebuilt.sealed.append(sealed)
    rebuilt.files.append(file)


def _follows(file: TapeFileKey, header: TapeHeader | None, previous: TapeFileKey) -> bool:
    """Whether a file directly follows the previous one.

    A recorder skips a number while nothing happens, so only a header can rule out a loss.
    """
    return header.follows == previous.sha256 if header else file.number == previous.number + 1


def _end_runs(rebuilt: Rebuilt, indexer: Indexer) -> None:
    """End each open run at its market's last row, since changes may be missing after it."""
    ended = [
        run._replace(end=rebuilt.last_row_at[market_id], ended_by="interrupted")
        for market_id, run in indexer.open_runs.items()
    ]
    rebuilt.sealed.append(Sealed([], ended))
    indexer.open_runs.clear()


def _needs_asset(market_id: str) -> bool:
    """Whether the market has an asset for each outcome, so that a tape may be of either."""
    venue = venue_of(market_id)
    return venue in VENUES and adapter_of(venue).has_assets


def _presumed(rebuilt: Rebuilt, market_id: str) -> TapeMarket:
    """Describe a market that no header does. Only a trade proves that it was not polled."""
    parts = (part for each in rebuilt.sealed for part in each.parts)
    has_trades = any(part.trade_count for part in parts if part.market_id == market_id)
    return TapeMarket(market_id, is_sampled=not has_trades)
