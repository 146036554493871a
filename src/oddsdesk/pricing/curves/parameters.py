"""The shipped score models, and the limits within which each has been checked."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from oddsdesk.model.tables import shipped_table
from oddsdesk.pricing.curves.bell import BellModel
from oddsdesk.pricing.curves.goals import GoalsShape
from oddsdesk.pricing.curves.prices import ScoreKind

GOALS = "goals"
"""The name of the Dixon-Coles model in the data files. Every other model is a bell curve."""


class CurveLimits(NamedTuple):
    """The limits that hold in every sport. `data/checked.toml` explains each."""

    least_probability: float
    most_disagreement: float
    widest_margin_gap: float
    widest_total_gap: float
    heaviest_score: float


class CheckedModel(NamedTuple):
    """The model of one sport's margin or total. `data/checked.toml` explains each field."""

    name: str
    distance: float
    centres: tuple[float, float]
    counts_from_winner: bool
    usual_error: float
    doubtful_beyond: float
    far_error: float


@cache
def curve_limits() -> CurveLimits:
    return CurveLimits(**_table("checked")["limits"])


@lru_cache(maxsize=512)
def checked_model(sport: str, kind: ScoreKind) -> CheckedModel | None:
    """Return the model for a sport's key, or else for its first word, such as `soccer`."""
    sports = _table("checked")["sports"]
    entry = sports.get(sport, sports.get(sport.partition("_")[0], {})).get(kind)
    if entry is None:
        return None
    return CheckedModel(
        name=entry["model"],
        distance=entry["distance"],
        centres=tuple(entry["centres"]),
        counts_from_winner=entry.get("counts_from_winner", False),
        usual_error=entry["usual_error"],
        doubtful_beyond=entry.get("doubtful_beyond", entry["distance"]),
        far_error=entry.get("far_error", entry["usual_error"]),
    )


@cache
def shipped_bell(checked: CheckedModel, kind: ScoreKind) -> BellModel:
    return bell_from(_table("parameters")[checked.name], kind=kind, centres=checked.centres)


def bell_from(
    parameters: Mapping[str, Any], *, kind: ScoreKind, centres: tuple[float, float]
) -> BellModel:
    """Build a model from one table of `data/parameters.toml`."""
    return BellModel(
        kind=kind,
        deviation=parameters["deviation"],
        weights=dict(enumerate(parameters["weights"], start=parameters["first_score"])),
        centres=centres,
    )


@cache
def shipped_goals_shape() -> GoalsShape:
    return GoalsShape(**_table("parameters")[GOALS])


def _table(name: str) -> dict[str, Any]:
    return shipped_table("oddsdesk.pricing.curves", f"data/{name}.toml")
