"""Collects a comparison's findings. The gravest one decides the relation."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Relation = Literal["same", "inverse", "related", "different", "unsure"]
Match = Literal["same", "inverse"]
Objection = Literal["different", "related", "unsure"]

_GRAVEST_FIRST: tuple[Objection, ...] = ("different", "related", "unsure")


class Cover(NamedTuple):
    """How far the other contract accounts for one word of a title."""

    word: str
    weight: float
    credit: float


@dataclass
class Findings:
    objections: dict[Objection, list[str]] = field(default_factory=dict)
    agreements: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    is_inverse: bool = False
    slight_doubts: int = 0
    """How many of the `unsure` objections leave a match likely."""
    is_unrelated: bool = False
    """Whether nothing shows that the subject is one, so that no other figure makes it `related`."""
    is_on_a_game: bool = False
    """Whether both are on the result of one whole game."""
    covers: tuple[list[Cover], ...] = ()

    def object(self, objection: Objection, why: str) -> None:
        self.objections.setdefault(objection, []).append(why)

    def doubt(self, why: str) -> None:
        """Object to calling them the same, though they may well be."""
        self.slight_doubts += 1
        self.object("unsure", why)

    def turn(self, why: str) -> None:
        self.is_inverse = not self.is_inverse
        self.agreements.append(f"polarity: {why}")

    @property
    def relation(self) -> Relation:
        gravest = next((each for each in _GRAVEST_FIRST if each in self.objections), self.polarity)
        return "unsure" if gravest == "related" and self.is_unrelated else gravest

    @property
    def polarity(self) -> Match:
        return "inverse" if self.is_inverse else "same"

    @property
    def may_match(self) -> bool:
        """Whether there is no objection, or only such doubts as leave a match likely."""
        return self.slight_doubts == sum(map(len, self.objections.values()))

    @property
    def reasons(self) -> list[str]:
        against = [why for each in _GRAVEST_FIRST for why in self.objections.get(each, ())]
        return against or self.agreements
