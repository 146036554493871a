"""Defines what a research table must supply so that it can be kept current."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from oddsdesk.model.research import Column
from oddsdesk.model.tables import shipped_table
from oddsdesk.model.time import Instant
from oddsdesk.services.context import Context, Transaction

if TYPE_CHECKING:
    from oddsdesk.store.research.files import State

Rows = Iterator[Sequence[object]]


class Update(NamedTuple):
    """What has happened since a table was last written. With `changed` None, it begins anew."""

    changed: set[int] | None
    removed: set[int]
    since: Instant
    now: Instant
    state: "State"


class Work(NamedTuple):
    stale: Collection[str]
    """The keys whose rows are to go."""
    rows: Rows


class Derivation(ABC):
    name: str
    key: str
    """The column by which rows are replaced."""
    feeds: Collection[str]

    @property
    def declared(self) -> dict[str, Any]:
        tables = shipped_table("oddsdesk.services.research", "data/tables.toml")
        return dict(tables[self.name])

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(name, *its) for name, its in self.declared["columns"].items()]

    def basis(self, context: Context, db: Transaction) -> object:
        """Return what else every row depends on."""
        return None

    def stamp(self, db: Transaction) -> list[int]:
        return db.changes.stamp(self.feeds)

    def versions(self, db: Transaction) -> dict[int, int]:
        return db.changes.versions(self.feeds)

    def is_due(self, db: Transaction, since: Instant, now: Instant) -> bool:
        """Whether time alone has changed some rows."""
        return False

    def can_follow(self, db: Transaction, removed: set[int]) -> bool:
        """Whether it can still be told which rows came from these."""
        return len(db.changes.feeds_of(removed)) == len(removed)

    @abstractmethod
    def work(self, context: Context, update: Update) -> Work: ...
