"""A caller's grants as SQL conditions."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement

from oddsdesk.model.access import EVERYTHING, Grants
from oddsdesk.model.venues import VENUES
from oddsdesk.store.core.rows import OwnQueries, Queries

SqlConditions = list[ColumnElement[bool]]


@dataclass(slots=True)
class GrantedQueries(Queries):
    """Queries that answer as if the store held only what the caller is granted."""

    grants: Grants = EVERYTHING


@dataclass(slots=True)
class OwnGrantedQueries(OwnQueries):
    """Queries for what a namespace derives and keeps, such as a proposal or a simulation.

    Keys of one namespace can have different grants, so a row is filtered by those of its reader
    and not by those of the key that made it.
    """

    grants: Grants


def among(column: ColumnElement[Any], names: frozenset[str] | None) -> SqlConditions:
    return [] if names is None else [column.in_(sorted(names))]


def of_granted_venues(column: ColumnElement[Any], grants: Grants) -> SqlConditions:
    """Keep the rows of granted venues. Those of a venue that is not installed are never kept."""
    # The concatenation keeps the planner from choosing an index for so weak a condition.
    return among(column, grants.venues) or [column.concat("").in_(VENUES)]
