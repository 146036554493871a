"""Reads a call's arguments with the caller's profile, and notes what the profile supplied."""

from collections.abc import Mapping
from datetime import tzinfo
from functools import partial

from oddsdesk.operations.operation import Operation
from oddsdesk.services.answers import Arguments
from oddsdesk.services.context import Context
from oddsdesk.services.profile import read_profile
from oddsdesk.services.times import TimeOrigin

_UNSET: tuple[object, ...] = (None, "", [], ())


class ProfiledCall:
    """Fills one call's arguments. It reads the profile only if the call has a use for it."""

    def __init__(self) -> None:
        self._used: dict[str, object] = {}

    @property
    def meta(self) -> dict[str, object]:
        return {"profile": self._used} if self._used else {}

    def arguments(
        self, context: Context, operation: Operation, given: Mapping[str, object]
    ) -> Arguments:
        wanted = [name for name in operation.from_profile if given.get(name) in _UNSET]
        profile = read_profile(context) if wanted else None
        for name in wanted:
            self._use(name, getattr(profile, "my_sources" if name == "sources" else name))
        fields = operation.arguments.model_fields
        filled = {name: value for name, value in self._used.items() if name in fields}
        origin = TimeOrigin(context.clock, partial(self._zone, context))
        return operation.arguments.of({**given, **filled}, origin)

    def _zone(self, context: Context) -> tzinfo:
        profile = read_profile(context)
        self._use("timezone", profile.timezone)
        return profile.zone

    def _use(self, name: str, value: object) -> None:
        if value:
            self._used[name] = list(value) if isinstance(value, tuple) else value
