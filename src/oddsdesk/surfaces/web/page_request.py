"""Represents a logged-in user's page request, and runs operations on their behalf."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from oddsdesk.model.refusal import Refusal, each_once
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.answers import MAX_LIMIT
from oddsdesk.services.context import Context
from oddsdesk.services.display import (
    ContractName,
    Display,
    contract_names,
    display_for,
    game_titles,
)
from oddsdesk.services.logins import Visitor
from oddsdesk.surfaces.web.forms import AMOUNTS, faults_in, plain_amount

ROWS = 25

Values = Mapping[str, object]


class Asked(NamedTuple):
    """A tool call and its answer, so that a page can link each figure to its evidence."""

    tool: str
    arguments: Mapping[str, object]
    envelope: Envelope

    @property
    def ok(self) -> bool:
        return bool(self.envelope["ok"])

    @property
    def data(self) -> Any:
        return self.envelope.get("data")

    @property
    def meta(self) -> Any:
        return self.envelope.get("meta", {})

    @property
    def next_cursor(self) -> str | None:
        cursor: str | None = self.envelope.get("page", {}).get("next_cursor")
        return cursor


@dataclass
class PageRequest:
    hosted: Pipeline
    visitor: Visitor
    query: Mapping[str, str]
    progress: Callable[[int, int], None] | None = None
    errors: dict[str, str] = field(default_factory=dict)
    """What is wrong with each field that was typed."""

    def ask(self, tool: str, /, **arguments: object) -> Asked:
        """Call a tool as the visitor, charging their key's credits. An approver is not charged."""
        given = {
            name: plain_amount(value) if name in AMOUNTS else value
            for name, value in arguments.items()
            if value not in (None, "")
        }
        asked = Asked(tool, given, self._pipeline.call(tool, given, self._caller))
        if not asked.ok:
            self.errors |= faults_in(asked.envelope["message"])
        return asked

    def ask_at(self, amount: str, usual: object, tool: str, /, **arguments: object) -> Asked:
        """Ask at the typed stake or size. A mistyped one gives way to the usual, and is marked."""
        asked = self.ask(tool, **arguments, **{amount: self.query.get(amount) or usual})
        if asked.ok or amount not in faults_in(asked.envelope["message"]):
            return asked
        self.errors[amount] += f" These prices are at the usual {amount}."
        return self.ask(tool, **arguments, **{amount: usual})

    def ask_all(self, tool: str, /, rows_in: str | None = None, **arguments: object) -> Asked:
        """Return all pages as one answer, or the first refusal. `rows_in` is the paged field."""
        whole = last = self.ask(tool, limit=MAX_LIMIT, **arguments)
        while cursor := last.next_cursor:
            if not (last := self.ask(tool, **whole.arguments, cursor=cursor)).ok:
                return last
            rows, more = (each.data[rows_in] if rows_in else each.data for each in (whole, last))
            rows += more
            missing = each_once([*whole.envelope["missing"], *last.envelope["missing"]])
            whole.envelope.update(missing=missing, page=last.envelope.get("page", {}))
        return whole

    def write(self, tool: str, /, **arguments: object) -> Any:
        """Call a tool that writes, and return its data or raise its refusal."""
        if not (asked := self.ask(tool, **arguments)).ok:
            refused = asked.envelope
            raise Refusal(
                refused["error"], refused["message"], alternatives=refused.get("alternatives", ())
            )
        return asked.data

    def text(self, name: str) -> str:
        """Return a field of the query as it may go to the store, which takes no null character."""
        return self.query.get(name, "").replace("\0", "")

    def asked_for(self, *names: str) -> dict[str, str]:
        return {name: self.query[name] for name in names if self.query.get(name)}

    def context_for(self, toolset: str) -> Context:
        return self._pipeline.context_of(self._caller, toolset)

    def stored_only(self) -> "PageRequest":
        """Return the same request, whose reads call no venue or feed."""
        return replace(
            self,
            hosted=replace(self.hosted, context=self.hosted.context.stored_only()),
            visitor=self.visitor._replace(context=self.visitor.context.stored_only()),
        )

    def games_of(self, rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
        """Return the title of each game that these rows name, by its id."""
        named = (row["event_id"] for row in rows if row.get("event_id"))
        return game_titles(self.visitor.context, named)

    def contract(self, market_id: str) -> ContractName:
        return contract_names(self.visitor.context, [market_id])[market_id]

    def may_use(self, tool: str) -> bool:
        if tool not in self._usable:
            self._usable[tool] = self.hosted.offers(tool, self.visitor.context.key)
        return self._usable[tool]

    @property
    def is_metered(self) -> bool:
        key = self.visitor.context.key
        return key is not None and key.credits is not None

    @cached_property
    def display(self) -> Display:
        return display_for(self.visitor.context)

    @cached_property
    def _usable(self) -> dict[str, bool]:
        return {}

    @property
    def _caller(self) -> Caller:
        return Caller(self.visitor.context.key, progress=self.progress)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self.hosted.for_visitor(self.visitor.context)
