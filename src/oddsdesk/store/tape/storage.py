"""Defines the part of a desk's store that writing a tape needs."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from oddsdesk.store.core.leases import Leases
    from oddsdesk.store.tape.files import TapeFiles
    from oddsdesk.store.tape.recordings import Recordings


class TapeTransaction(Protocol):
    @property
    def recordings(self) -> "Recordings": ...
    @property
    def leases(self) -> "Leases": ...


class TapeStorage(Protocol):
    @property
    def tape_files(self) -> "TapeFiles": ...
    def read(self) -> AbstractContextManager[TapeTransaction]: ...
    def write(self) -> AbstractContextManager[TapeTransaction]: ...
