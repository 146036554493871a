"""The files that answers link to: whose each is, and until when."""

from sqlalchemy import delete, func, select

from oddsdesk.model.time import Instant
from oddsdesk.store.accounts.tables import downloads
from oddsdesk.store.core.rows import OwnQueries


class Downloads(OwnQueries):
    def add(self, name: str, grants: str, open_texts: str, expires_at: Instant) -> None:
        row = {"namespace": self.namespace, "name": name, "sight": grants}
        self._upsert(downloads, [row | {"open_texts": open_texts, "expires_at": expires_at}])

    def open_texts(self, name: str, grants: str, now: Instant) -> str | None:
        its = select(downloads.c.open_texts).filter_by(
            namespace=self.namespace, name=name, sight=grants
        )
        return self._text(its.where(downloads.c.expires_at > now))

    def names(self) -> set[str]:
        """Return those of every namespace."""
        return set(self.connection.scalars(select(downloads.c.name)))

    def expired(self, now: Instant) -> set[str]:
        """Return the names that have expired in every namespace."""
        names = select(downloads.c.name).group_by(downloads.c.name)
        return set(self.connection.scalars(names.having(func.max(downloads.c.expires_at) <= now)))

    def expire(self, now: Instant) -> set[str]:
        """Those of every namespace. Returns the names that none has any more."""
        expired = self.expired(now)
        self.connection.execute(delete(downloads).where(downloads.c.expires_at <= now))
        return expired
