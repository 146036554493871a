"""One home folder's store. Any number of processes may have it open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from oddsdesk.model.refusal import Refusal
from oddsdesk.store.captures import Captures
from oddsdesk.store.catalogue import Catalogue
from oddsdesk.store.collection import Calls, Follows
from oddsdesk.store.contract_records import ContractRecords
from oddsdesk.store.contract_search import ContractSearch
from oddsdesk.store.contracts import Contracts
from oddsdesk.store.database import DATABASE_FILE, Database
from oddsdesk.store.events import Events
from oddsdesk.store.leases import Leases
from oddsdesk.store.objects import CAPTURES_FOLDER, CaptureFiles
from oddsdesk.store.sightings import Sightings
from oddsdesk.store.staging import Staging
from oddsdesk.store.venue_states import VenueStates


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.calls = Calls(connection)
        self.captures = Captures(connection)
        self.events = Events(connection)
        self.follows = Follows(connection)
        self.leases = Leases(connection)
        self.sightings = Sightings(connection)
        self.staging = Staging(connection)
        self.catalogue = Catalogue(connection)
        self.contracts = Contracts(connection)
        self.records = ContractRecords(connection)
        self.search = ContractSearch(connection)
        self.venues = VenueStates(connection)


class Store:
    def __init__(self, home: Path) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                "not_configured",
                f"The home folder {home} cannot be made: {error.strerror}. Set ODDSDESK_HOME.",
            ) from None
        self.database = Database(home / DATABASE_FILE)
        self.files = CaptureFiles(home / CAPTURES_FOLDER)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.transaction(write=False) as connection:
            yield Transaction(connection)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Other writers wait for this one, so nothing slow belongs inside it."""
        with self.database.transaction(write=True) as connection:
            yield Transaction(connection)
