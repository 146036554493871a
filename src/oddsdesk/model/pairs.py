"""Defines a pair of markets that matching has found to ask one question."""

from typing import NamedTuple

from oddsdesk.model.tape import venue_of


class KeptPair(NamedTuple):
    one: str
    other: str
    """The later of the two market ids."""
    is_inverse: bool
    is_likely: bool
    """Whether the match is only likely, and not sure."""

    @property
    def claims(self) -> set[tuple[str, str, bool]]:
        """Return the places that it fills. A market has one twin and one inverse at a venue."""
        both = (self.one, self.other), (self.other, self.one)
        return {(own, venue_of(twin), self.is_inverse) for own, twin in both}
