"""Reads the rows that each import holds, and copies some of them into an excerpt."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Table, select

from oddsdesk.model.imports import EXCERPT, TAPE_KINDS, FileImport
from oddsdesk.model.records import Tally
from oddsdesk.model.time import Instant
from oddsdesk.store.captures.shared_facts import HeldFact, SharedFacts
from oddsdesk.store.core.import_tables import import_captures
from oddsdesk.store.core.rows import Queries, in_chunks
from oddsdesk.store.core.tables import captures
from oddsdesk.store.odds.tables import kept_out, listings, snapshots, tallies


class HeldRow(NamedTuple):
    """A table's quote, a saved response, or the start of a recording."""

    subject: Hashable
    """The row's identity, which a correction keeps: for a quote, its market, source and time."""
    at: Instant
    content: Hashable


class ImportRows(Queries):
    def of(self, records: Sequence[FileImport]) -> dict[int, set[HeldRow]]:
        """Return the rows of each import by its id."""
        rows: dict[int, set[HeldRow]] = {each.id: set() for each in records}
        holders = defaultdict(list)
        for each in records:
            if each.kind in TAPE_KINDS:
                rows[each.id].add(HeldRow(each.first_at, each.first_at, each.key))
            for capture in self._captures(each):
                if each.kind == "table":
                    holders[capture["id"]].append(each.id)
                else:
                    rows[each.id].add(_response_row(capture))
        for fact in SharedFacts(self.connection).held_by(list(holders)):
            for import_id in holders[fact.capture_id] if fact.table is snapshots else ():
                rows[import_id].add(_quote_row(fact))
        return rows

    def excerpt(
        self, record: FileImport, sources: Sequence[FileImport], rows: set[HeldRow]
    ) -> tuple[FileImport, list[int]]:
        """Copy these rows of the sources, hidden, for the record. Each still cites its own file.

        Return the record with its counts, and the captures that it shares with the sources.
        """
        held = {capture["id"]: capture for each in sources for capture in self._captures(each)}
        if record.kind == "table":
            ids, shared = self._copy_quotes(held, rows, record.key), []
        else:
            ids = shared = [n for n, capture in held.items() if _response_row(capture) in rows]
        events, prices = set[str](), 0
        for chunk in in_chunks(ids):
            listed = select(listings.c.event_id).where(listings.c.capture_id.in_(chunk))
            events.update(self.connection.scalars(listed))
            counted = select(tallies.c.prices).where(tallies.c.capture_id.in_(chunk))
            prices += sum(self.connection.scalars(counted))
        return replace(record, captures=len(ids), events=len(events), prices=prices), shared

    def events_of(self, record: FileImport) -> set[str]:
        """Return the events that are stored under the import's captures."""
        its = select(import_captures.c.capture_id).filter_by(import_id=record.id)
        listed = select(listings.c.event_id).where(listings.c.capture_id.in_(its)).distinct()
        return set(self.connection.scalars(listed))

    def _captures(self, record: FileImport) -> list[dict[str, Any]]:
        its = select(captures).join(import_captures).where(import_captures.c.import_id == record.id)
        return [row._asdict() for row in self.connection.execute(its)]

    def _copy_quotes(
        self, held: dict[int, dict[str, Any]], rows: set[HeldRow], key: str
    ) -> list[int]:
        """Copy each quote once, with its listing and faults, to a hidden copy of its capture."""
        facts: defaultdict[tuple[int, str, Instant], list[HeldFact]] = defaultdict(list)
        for fact in SharedFacts(self.connection).held_by(list(held)):
            facts[fact.capture_id, fact.columns["event_id"], fact.columns["known_at"]].append(fact)
        wanted, chosen = set(rows), defaultdict[int, list[HeldFact]](list)
        for (capture_id, _, _), moment in sorted(facts.items(), reverse=True):
            quotes = [f for f in moment if f.table is snapshots and _quote_row(f) in wanted]
            wanted.difference_update(map(_quote_row, quotes))
            markets = {(f.columns["market_type"], q.source) for f in quotes for q in f.quotes}
            chosen[capture_id] += quotes + [f for f in moment if _goes_with(f, markets)]
        return [self._copy(held[n], its, key) for n, its in chosen.items() if its]

    def _copy(self, capture: dict[str, Any], facts: list[HeldFact], key: str) -> int:
        copy = capture | {"import_id": key, "read_as": EXCERPT, "visible": False}
        del copy["id"]
        added = self.connection.execute(captures.insert().returning(captures.c.id), copy)
        own = {"capture_id": added.scalar_one()}
        rows: defaultdict[Table, list[dict[str, Any]]] = defaultdict(list)
        times: defaultdict[tuple[str, str], list[Instant]] = defaultdict(list)
        prices: Counter[tuple[str, str]] = Counter()
        for fact in facts:
            for line in fact.lines:
                place = {"file_line": line} if fact.table is kept_out else {}
                rows[fact.table].append(fact.columns | place | own)
                for quote in fact.quotes:
                    times[fact.sport, quote.source].append(quote.seen_at)
                    prices[fact.sport, quote.source] += len(quote.odds)
        for (sport, source), seen in times.items():
            tally = Tally(sport, source, len(seen), prices[sport, source], min(seen), max(seen))
            rows[tallies].append(tally._asdict() | own)
        for table, its_rows in rows.items():
            self._insert(table, its_rows)
        return int(own["capture_id"])


def _goes_with(fact: HeldFact, markets: Collection[tuple[str, str]]) -> bool:
    """Whether the fact is the listing or a fault of a quote in one of these sources' markets."""
    if fact.table is kept_out:
        return (fact.columns["market_type"], fact.columns["source"]) in markets
    return fact.table is listings and bool(markets)


def _quote_row(fact: HeldFact) -> HeldRow:
    subject = tuple(fact.columns[name] for name in ("event_id", "market_type", "scope", "known_at"))
    return HeldRow(subject, fact.columns["known_at"], fact.digest)


def _response_row(capture: dict[str, Any]) -> HeldRow:
    return HeldRow(capture["sha256"], capture["captured_at"], capture["sha256"])
