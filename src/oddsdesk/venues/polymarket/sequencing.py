"""Decides whether the `seq` in Polymarket's frames can show that one was lost.

Its rule is only inferred: that it goes up by one with each change to an asset, within an epoch.
"""

from typing import NamedTuple

_STEPS_THAT_CONVINCE = 30


class Position(NamedTuple):
    """A message's place in one asset's sequence."""

    epoch: str
    seq: int

    def skips_to(self, new: "Position") -> bool:
        """Whether messages were missed between this one and `new`."""
        return new.epoch != self.epoch or new.seq > self.seq + 1


def position_of(epoch: str | None, seq: int | str | None) -> Position | None:
    """Return a message's position, or None if it is not numbered."""
    return Position(epoch, int(str(seq))) if epoch and str(seq).isdecimal() else None


class Sequencing:
    """Trusts the rule only after an unbroken run of changes has followed it.

    A jump while it is trusted doubles the run that is needed, so that a rule which only mostly
    holds causes few reconnections.
    """

    def __init__(self) -> None:
        self._run, self._needed = 0, _STEPS_THAT_CONVINCE

    @property
    def is_trusted(self) -> bool:
        return self._run >= self._needed

    def note_step(self) -> None:
        self._run += 1

    def note_break(self) -> None:
        if self.is_trusted:
            self._needed *= 2
        self._run = 0
