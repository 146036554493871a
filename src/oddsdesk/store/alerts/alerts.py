"""Reads and writes alerts and their firings."""

from collections.abc import Generator

import msgspec
from sqlalchemy import Select, bindparam, delete, func, select

from oddsdesk.model.alerts import Alert, Firing
from oddsdesk.model.time import Instant
from oddsdesk.store.alerts.tables import alerts, firings
from oddsdesk.store.core.grants import OwnGrantedQueries
from oddsdesk.store.core.rows import OwnQueries, Queries, as_json

_ENDED_KEPT, _FIRINGS_KEPT = 200, 10_000
_decode, _decode_firing = msgspec.json.Decoder(Alert).decode, msgspec.json.Decoder(Firing).decode
_CHANGED = select(alerts.c.version, alerts.c.body).where(alerts.c.version > bindparam("version"))
_OWN = firings.c.namespace == bindparam("namespace")
_LATEST = select(func.max(firings.c.position)).where(_OWN)


class AllAlerts(Queries):
    """Every namespace's alerts, for the desk's own watching."""

    def changed_since(self, version: int) -> list[tuple[int, Alert]]:
        rows = self.connection.execute(_CHANGED, {"version": version})
        return [(number, _decode(body)) for number, body in rows]

    def markets(self) -> set[str]:
        watched = select(alerts.c.market_id).where(alerts.c.is_watching).distinct()
        return set(filter(None, self.connection.scalars(watched)))

    def watching(self) -> list[Alert]:
        found = select(alerts.c.body).where(alerts.c.is_watching)
        return list(map(_decode, self.connection.scalars(found)))


class Alerts(OwnQueries):
    def get(self, alert_id: str) -> Alert | None:
        body = self._text(self._bodies.where(alerts.c.alert_id == alert_id))
        return _decode(body) if body else None

    def all(self) -> list[Alert]:
        """Return the alerts, with the last changed first."""
        found = self._bodies.order_by(alerts.c.version.desc())
        return list(map(_decode, self.connection.scalars(found)))

    def put(self, alert: Alert) -> None:
        version = (self.connection.scalar(select(func.max(alerts.c.version))) or 0) + 1
        row = {"alert_id": alert.alert_id, "namespace": self.namespace, "version": version}
        state = {"is_watching": alert.status == "watching", "market_id": alert.target.market_id}
        self._upsert(alerts, [row | state | {"body": as_json(alert)}])

    def drop_long_ended(self) -> None:
        ended = select(alerts.c.alert_id).where(
            alerts.c.namespace == self.namespace, ~alerts.c.is_watching
        )
        oldest = ended.order_by(alerts.c.version.desc()).offset(_ENDED_KEPT)
        self.connection.execute(delete(alerts).where(alerts.c.alert_id.in_(oldest)))

    @property
    def _bodies(self) -> Select[str]:
        return select(alerts.c.body).where(alerts.c.namespace == self.namespace)


class Firings(OwnGrantedQueries):
    def latest(self) -> int:
        return self.connection.scalar(_LATEST, self._own) or 0

    def add(self, firing: Firing) -> int:
        """Append a firing under the write lock, so that none appears behind a cursor."""
        self._insert(firings, [self._own | {"at": firing.at, "body": as_json(firing)}])
        if (position := self.latest()) % 100 == 0 and (cut := self._back(_FIRINGS_KEPT)):
            old = delete(firings).where(
                firings.c.namespace == self.namespace, firings.c.position <= cut[0]
            )
            self.connection.execute(old)
        return position

    def time_of(self, back: int) -> Instant | None:
        """Return the time of the firing that this many others have followed."""
        return found[1] if (found := self._back(back)) else None

    def position_before(self, count: int) -> int:
        """Return the position that the last so many firings come after."""
        return found[0] if (found := self._back(count)) else 0

    def after(self, position: int) -> Generator[tuple[int, Firing], None, None]:
        found = select(firings.c.position, firings.c.body).where(
            _OWN, firings.c.position > position
        )
        with self.connection.execute(found.order_by(firings.c.position), self._own) as rows:
            for number, body in rows:
                firing, grants = _decode_firing(body), self.grants
                if grants.has_sources(firing.sources) and all(map(grants.has_feed, firing.feeds)):
                    yield number, firing

    def _back(self, count: int) -> tuple[int, Instant] | None:
        found = select(firings.c.position, firings.c.at).where(_OWN)
        row = self.connection.execute(
            found.order_by(firings.c.position.desc()).offset(count).limit(1), self._own
        ).first()
        return (row[0], row[1]) if row else None

    @property
    def _own(self) -> dict[str, object]:
        return {"namespace": self.namespace}
