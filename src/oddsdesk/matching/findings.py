"""Collects a comparison's findings. The gravest one decides the relation."""

from dataclasses import dataclass, field
from typing import Literal

Relation = Literal["same", "inverse", "related", "different", "unsure"]
Objection = Literal["different", "related", "unsure"]

_GRAVEST_FIRST: tuple[Objection, ...] = ("different", "related", "unsure")


@dataclass
class Findings:
    objections: dict[Objection, list[str]] = field(default_factory=dict)
    agreements: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    is_inverse: bool = False

    def object(self, objection: Objection, why: str) -> None:
        self.objections.setdefault(objection, []).append(why)

    def turn(self, why: str) -> None:
        self.is_inverse = not self.is_inverse
        self.agreements.append(f"polarity: {why}")

    @property
    def relation(self) -> Relation:
        matched: Relation = "inverse" if self.is_inverse else "same"
        return next((each for each in _GRAVEST_FIRST if each in self.objections), matched)

    @property
    def reasons(self) -> list[str]:
        against = [why for each in _GRAVEST_FIRST for why in self.objections.get(each, ())]
        return against or self.agreements
