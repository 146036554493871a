"""Stores each namespace's profile as one JSON object."""

import msgspec
from sqlalchemy import bindparam, select

from oddsdesk.model.profile import Profile
from oddsdesk.store.accounts.tables import profiles
from oddsdesk.store.core.rows import OwnQueries, as_json

_OF_NAMESPACE = select(profiles.c.profile).where(profiles.c.namespace == bindparam("namespace"))


class Profiles(OwnQueries):
    def get(self) -> Profile:
        stored = self.connection.scalar(_OF_NAMESPACE, {"namespace": self.namespace})
        return msgspec.json.decode(stored, type=Profile) if stored else Profile()

    def put(self, profile: Profile) -> None:
        self._upsert(profiles, [{"namespace": self.namespace, "profile": as_json(profile)}])
