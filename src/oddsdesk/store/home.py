"""Opens one home folder's store. Any number of processes may have it open."""

import hashlib
import logging
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import Connection

from oddsdesk.disk import refusing_full_disk
from oddsdesk.matching.synonyms import Synonyms
from oddsdesk.matching.team_aliases import TeamAliases
from oddsdesk.model.access import EVERYTHING, LOCAL, Grants
from oddsdesk.model.contracts import Venue
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.model.tape import JOURNALS_FOLDER
from oddsdesk.store.accounts.downloads import Downloads
from oddsdesk.store.accounts.keys import Keys, Logins, Payments
from oddsdesk.store.accounts.profiles import Profiles
from oddsdesk.store.alerts.alerts import Alerts, AllAlerts, Firings
from oddsdesk.store.bets.ledger import Ledger
from oddsdesk.store.captures.file_imports import FileImports
from oddsdesk.store.captures.files import CaptureFiles
from oddsdesk.store.captures.leftovers import Leftovers
from oddsdesk.store.captures.provenance import CaptureOrigins
from oddsdesk.store.captures.records import Captures
from oddsdesk.store.captures.staging import Staging
from oddsdesk.store.captures.visibility import Visibility
from oddsdesk.store.core.database import Damaged, Database, LossCheck
from oddsdesk.store.core.leases import Leases
from oddsdesk.store.core.objects import OBJECTS_FOLDER, FolderObjects, Objects
from oddsdesk.store.core.signing_key import SigningKeyFile
from oddsdesk.store.core.sqlite import DATABASE_FILE, Sqlite
from oddsdesk.store.gate.approval_messages import ApprovalMessages
from oddsdesk.store.gate.audit import AuditLog
from oddsdesk.store.gate.proposals import Approvers, Proposals
from oddsdesk.store.markets.catalogue import Catalogue
from oddsdesk.store.markets.contract_records import ContractRecords
from oddsdesk.store.markets.contract_search import ContractSearch
from oddsdesk.store.markets.contracts import Contracts
from oddsdesk.store.markets.games import Games, ManualOverrides
from oddsdesk.store.markets.matches import Matches
from oddsdesk.store.markets.mention_markets import MentionMarkets
from oddsdesk.store.markets.own_names import OWN_NAMES, synonyms_in, team_aliases_in
from oddsdesk.store.markets.venue_states import VenueStates
from oddsdesk.store.mentions.detections import Detections
from oddsdesk.store.mentions.transcripts import Transcripts
from oddsdesk.store.notify.outbox import Outbox
from oddsdesk.store.odds.collection import FeedCalls, Follows
from oddsdesk.store.odds.events import Events
from oddsdesk.store.odds.linked_snapshots import LinkedSnapshots
from oddsdesk.store.odds.snapshots import OddsSnapshots
from oddsdesk.store.research.changes import Changes
from oddsdesk.store.research.files import ResearchFiles
from oddsdesk.store.tape.files import TapeFiles
from oddsdesk.store.tape.recordings import Recordings, TapeFollows
from oddsdesk.store.tape.simulations import Simulations, StrategyFiles
from oddsdesk.store.tape.tapes import Tapes

Q = TypeVar("Q")

log = logging.getLogger(__name__)


def _shared(queries: Callable[[Connection], Q]) -> cached_property[Q]:
    return cached_property(lambda db: queries(db._connection))


def _own(queries: Callable[[Connection, str], Q]) -> cached_property[Q]:
    return cached_property(lambda db: queries(db._connection, db._namespace))


def _seen(queries: Callable[[Connection, Grants], Q]) -> cached_property[Q]:
    return cached_property(lambda db: queries(db._connection, db._grants))


def _own_seen(queries: Callable[[Connection, str, Grants], Q]) -> cached_property[Q]:
    return cached_property(lambda db: queries(db._connection, db._namespace, db._grants))


class Transaction:
    """Gives access to every group of queries within one transaction.

    Each group of queries is shared, or is limited by namespace, by grants or by both.
    """

    alerts = _own(Alerts)
    all_alerts = _shared(AllAlerts)
    approvers = _own(Approvers)
    audit = _own_seen(AuditLog)
    calls = _shared(FeedCalls)
    captures = _seen(Captures)
    approval_messages = _own(ApprovalMessages)
    catalogue = _shared(Catalogue)
    changes = _seen(Changes)
    contracts = _seen(Contracts)
    detections = _seen(Detections)
    downloads = _own_seen(Downloads)
    events = _seen(Events)
    file_imports = _shared(FileImports)
    firings = _own_seen(Firings)
    follows = _shared(Follows)
    games = _seen(Games)
    keys = _shared(Keys)
    leases = _shared(Leases)
    ledger = _own(Ledger)
    leftovers = _shared(Leftovers)
    logins = _shared(Logins)
    matches = _seen(Matches)
    mention_markets = _seen(MentionMarkets)
    outbox = _own(Outbox)
    overrides = _shared(ManualOverrides)
    payments = _shared(Payments)
    profiles = _own(Profiles)
    proposals = _own_seen(Proposals)
    provenance = _seen(CaptureOrigins)
    recordings = _shared(Recordings)
    records = _seen(ContractRecords)
    search = _seen(ContractSearch)
    snapshots = _seen(OddsSnapshots)
    simulations = _own_seen(Simulations)
    staging = _shared(Staging)
    strategy_files = _shared(StrategyFiles)
    tape_follows = _shared(TapeFollows)
    tapes = _seen(Tapes)
    transcripts = _shared(Transcripts)
    venues = _shared(VenueStates)
    visibility = _shared(Visibility)

    def __init__(self, connection: Connection, namespace: str, grants: Grants, home: Path) -> None:
        self._connection, self._namespace, self._grants = connection, namespace, grants
        self._home = home

    @cached_property
    def linked(self) -> LinkedSnapshots:
        return LinkedSnapshots(self.snapshots)

    @cached_property
    def team_aliases(self) -> TeamAliases:
        return team_aliases_in(self._home)

    @cached_property
    def synonyms(self) -> Synonyms:
        return synonyms_in(self._home, self.team_aliases)

    @property
    def hides_nothing(self) -> bool:
        """Whether the reader sees all that is held, so that totals for the desk can be shown."""
        return self._grants.is_whole

    def seen_by_operator(self) -> "Transaction":
        """Return this transaction with nothing hidden, for reads that no answer will show."""
        return Transaction(self._connection, self._namespace, EVERYTHING, self._home)


def _database(home: Path, settings: Settings, find_loss: LossCheck | None) -> Database:
    if settings.database_url is None:
        return Sqlite(home / DATABASE_FILE, find_loss)
    with _extra("postgresql", "database_url"):
        from oddsdesk.store.core.postgresql import PostgreSql
    awaits_migration = (home / DATABASE_FILE).exists()
    return PostgreSql(
        settings.database_url.get_secret_value(), None if awaits_migration else find_loss
    )


def _index_after_an_upgrade(database: Database) -> None:
    """Rebuild the search index if a migration has emptied it."""
    for write in (False, True):
        with database.transaction(write=write) as connection:
            if not Catalogue(connection).lacks_its_index():
                return
            if write:
                log.warning("Indexing the markets for this version, which can take two minutes.")
                Catalogue(connection).index_again()
                Matches(connection).queue_all()


def open_objects(home: Path, settings: Settings) -> Objects:
    if settings.object_store_url is None:
        return FolderObjects(home / OBJECTS_FOLDER)
    with _extra("s3", "object_store_url"):
        from oddsdesk.store.core.bucket import BucketObjects
    return BucketObjects(settings.object_store_url)


def _find_loss(home: Path, objects: Objects) -> Damaged | None:
    """Return an error if stored files show that this desk once had a database."""
    captures, tapes = len(CaptureFiles(objects).stored()), len(TapeFiles(objects).stored())
    journals = len(list(home.glob(f"{JOURNALS_FOLDER}/*/*.journal")))
    if not (captures or tapes or journals):
        return None
    return Damaged(
        f"The database is missing or empty, but the desk holds {captures:,} capture(s), "
        f"{tapes:,} tape file(s) and {journals:,} journal file(s), so no new one was made. Put "
        f"{DATABASE_FILE} back from a backup, or check database_url. Then, or if there is no "
        "backup, run `oddsdesk recover` to take the files back in."
    )


@contextmanager
def _extra(name: str, setting: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise Refusal(
            "not_configured", f"{setting} needs an extra: `pip install '.[{name}]'` in the clone."
        ) from None


@dataclass(frozen=True)
class Store:
    database: Database
    objects: Objects
    signing_key: SigningKeyFile
    home: Path
    namespace: str = LOCAL
    grants: Grants = EVERYTHING

    @classmethod
    def open(cls, home: Path, settings: Settings, *, start_anew: bool = False) -> Self:
        """Open a home's store, creating what is missing.

        Beside stored files, a missing or empty database is made only with `start_anew`.
        """
        try:
            with refusing_full_disk(home):
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                "not_configured",
                f"The home folder {home} cannot be made: {error.strerror}. Set ODDSDESK_HOME.",
            ) from None
        objects = open_objects(home, settings)
        find_loss = None if start_anew else partial(_find_loss, home, objects)
        database = _database(home, settings, find_loss)
        _index_after_an_upgrade(database)
        return cls(database, objects, SigningKeyFile(settings.signing_key_path(home)), home)

    @property
    def files(self) -> CaptureFiles:
        return CaptureFiles(self.objects)

    @property
    def tape_files(self) -> TapeFiles:
        return TapeFiles(self.objects)

    def research_files(self, table: str) -> ResearchFiles:
        return ResearchFiles(self.objects, self.home, self.grants, table)

    @property
    def own_names_digest(self) -> str:
        """Return a digest of the user's own team names, by which events are linked."""
        held = (path.read_bytes() for name in OWN_NAMES if (path := self.home / name).is_file())
        return hashlib.sha256(b"".join(held)).hexdigest()

    def venues_shown(self, venues: Iterable[Venue]) -> list[Venue]:
        """Return the venues that reads cover, so that an answer can say what each one lacks."""
        return list(filter(self.grants.has_venue, venues))

    @property
    def detection_audience(self) -> Hashable:
        """Return a value that is equal for readers who are shown the same detections."""
        return self.grants.venues, self.grants.is_own

    def seen_by(self, namespace: str, grants: Grants) -> "Store":
        return Store(self.database, self.objects, self.signing_key, self.home, namespace, grants)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.transaction(write=False) as connection:
            yield Transaction(connection, self.namespace, self.grants, self.home)

    @contextmanager
    def write(self, *, alone: bool = True) -> Iterator[Transaction]:
        """Open a write transaction. Other writers wait for it, so nothing slow belongs inside.

        A write whose every statement is safe by itself need not be `alone`. SQLite does not flush
        such a write to the disk, so it outlives a crash but perhaps not a power cut.
        """
        with self.database.transaction(write=True, alone=alone) as connection:
            yield Transaction(connection, self.namespace, self.grants, self.home)
