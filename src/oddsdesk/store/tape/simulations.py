"""Stores each namespace's simulations, and the operator's strategy files."""

from typing import NamedTuple, Protocol, TypeVar

import msgspec
from sqlalchemy import delete, select, update

from oddsdesk.model.time import Instant
from oddsdesk.store.core.grants import OwnGrantedQueries
from oddsdesk.store.core.rows import Queries
from oddsdesk.store.tape.tables import simulations, strategy_files


class StoredReport(Protocol):
    """What the store must know of a simulation's report to decide who may read it."""

    @property
    def venues(self) -> set[str]: ...

    @property
    def is_private(self) -> bool: ...


R = TypeVar("R", bound=StoredReport)


class StrategyFile(NamedTuple):
    name: str
    path: str
    sha256: str


class Simulations(OwnGrantedQueries):
    def save(self, key: str, body: str, now: Instant, *, is_running: bool = False) -> None:
        state = {"saved_at": now, "is_running": is_running, "body": body}
        own = {"namespace": self.namespace, "id": key}
        if not self.connection.execute(update(simulations).filter_by(**own).values(state)).rowcount:
            self._insert_new(simulations, [own | state | {"stop_wanted": False}])

    def get(self, key: str, kind: type[R]) -> tuple[R, Instant | None] | None:
        """Return a report that the reader may see and, if its run goes on, when it was saved."""
        found = select(simulations).filter_by(namespace=self.namespace, id=key)
        if (row := self.connection.execute(found).first()) is None:
            return None
        report = msgspec.json.decode(row.body, type=kind)
        if report.is_private and not self.grants.is_own:
            return None
        if not all(map(self.grants.has_venue, report.venues)):
            return None
        return report, row.saved_at if row.is_running else None

    def is_asked_to_stop(self, key: str) -> bool:
        found = select(simulations.c.stop_wanted).filter_by(namespace=self.namespace, id=key)
        return bool(self.connection.scalar(found))

    def newest(self, count: int) -> list[str]:
        found = select(simulations.c.id).filter_by(namespace=self.namespace)
        newest = found.order_by(simulations.c.saved_at.desc()).limit(count)
        return list(self.connection.scalars(newest))

    def running(self, saved_since: Instant) -> list[str]:
        held = simulations.c
        its = held.namespace == self.namespace, held.is_running, held.saved_at >= saved_since
        return sorted(self.connection.scalars(select(held.id).where(*its)))

    def ask_to_stop(self, key: str) -> None:
        its = update(simulations).filter_by(namespace=self.namespace, id=key)
        self.connection.execute(its.values(stop_wanted=True))

    def keep_newest(self, count: int) -> None:
        held = simulations.c
        own = held.namespace == self.namespace
        newest = select(held.id).where(own).order_by(held.saved_at.desc()).limit(count)
        self.connection.execute(delete(simulations).where(own, held.id.not_in(newest)))


class StrategyFiles(Queries):
    def all(self) -> list[StrategyFile]:
        return sorted(StrategyFile(*row) for row in self.connection.execute(select(strategy_files)))

    def put(self, file: StrategyFile) -> None:
        self._upsert(strategy_files, [file._asdict()])

    def remove(self, name: str) -> bool:
        return self.connection.execute(delete(strategy_files).filter_by(name=name)).rowcount > 0
