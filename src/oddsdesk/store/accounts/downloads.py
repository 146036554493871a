"""Records who owns each downloadable file, and when it expires."""

import hashlib

import msgspec
from sqlalchemy import delete, func, select

from oddsdesk.model.time import Instant
from oddsdesk.store.accounts.tables import downloads
from oddsdesk.store.core.grants import OwnGrantedQueries
from oddsdesk.store.core.rows import as_json


class Downloads(OwnGrantedQueries):
    def add(self, name: str, open_texts: list[str], expires_at: Instant) -> None:
        row = {"open_texts": as_json(open_texts), "expires_at": expires_at}
        self._upsert(downloads, [self._key(name) | row])

    def open_texts(self, name: str, now: Instant) -> list[str] | None:
        """Return the events whose transcripts a file quotes, or None if it is not the reader's."""
        its = select(downloads.c.open_texts).filter_by(**self._key(name))
        texts = self._text(its.where(downloads.c.expires_at > now))
        return None if texts is None else msgspec.json.decode(texts, type=list[str])

    def _key(self, name: str) -> dict[str, str]:
        """Return a download's primary key, which includes a hash of the reader's grants.

        A file cannot be filtered, so it is served only under the grants that it was made with.
        """
        grants = msgspec.json.encode([self.grants, self.grants.is_own], order="sorted")
        digest = hashlib.sha256(grants).hexdigest()
        return {"namespace": self.namespace, "name": name, "sight": digest}

    def names(self) -> set[str]:
        """Return the names of the downloads in every namespace."""
        return set(self.connection.scalars(select(downloads.c.name)))

    def expired(self, now: Instant) -> set[str]:
        """Return the names that have expired in every namespace."""
        names = select(downloads.c.name).group_by(downloads.c.name)
        return set(self.connection.scalars(names.having(func.max(downloads.c.expires_at) <= now)))

    def expire(self, now: Instant) -> set[str]:
        """Delete expired downloads in every namespace, and return the names that none still has."""
        expired = self.expired(now)
        self.connection.execute(delete(downloads).where(downloads.c.expires_at <= now))
        return expired
