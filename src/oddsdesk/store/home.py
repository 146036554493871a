"""One home folder's store. Any number of processes may have it open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import SIGNING_KEY_FILE
from oddsdesk.store.audit import Audit
from oddsdesk.store.captures import Captures
from oddsdesk.store.collection import Calls, Follows
from oddsdesk.store.database import DATABASE_FILE, Database
from oddsdesk.store.events import Events
from oddsdesk.store.leases import Leases
from oddsdesk.store.objects import CAPTURES_FOLDER, CaptureFiles
from oddsdesk.store.outbox import Cards, Outbox
from oddsdesk.store.proposals import Approvers, Proposals
from oddsdesk.store.sightings import Sightings
from oddsdesk.store.signing_key import SigningKeyFile
from oddsdesk.store.staging import Staging


class Transaction:
    def __init__(self, connection: Connection, namespace: str) -> None:
        self.approvers = Approvers(connection, namespace)
        self.audit = Audit(connection, namespace)
        self.calls = Calls(connection)
        self.captures = Captures(connection)
        self.cards = Cards(connection, namespace)
        self.events = Events(connection)
        self.follows = Follows(connection)
        self.leases = Leases(connection)
        self.outbox = Outbox(connection, namespace)
        self.proposals = Proposals(connection, namespace)
        self.sightings = Sightings(connection)
        self.staging = Staging(connection)


class Store:
    def __init__(self, home: Path, namespace: str) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                "not_configured",
                f"The home folder {home} cannot be made: {error.strerror}. Set ODDSDESK_HOME.",
            ) from None
        self.database = Database(home / DATABASE_FILE)
        self.files = CaptureFiles(home / CAPTURES_FOLDER)
        self.signing_key = SigningKeyFile(home / SIGNING_KEY_FILE)
        self.namespace = namespace

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.transaction(write=False) as connection:
            yield Transaction(connection, self.namespace)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Other writers wait for this one, so nothing slow belongs inside it."""
        with self.database.transaction(write=True) as connection:
            yield Transaction(connection, self.namespace)
