"""Represents a logged-in user's page request, and runs operations on their behalf."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

from oddsdesk.model.refusal import each_once
from oddsdesk.operations.caller import Caller
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.answers import MAX_LIMIT
from oddsdesk.services.context import Context
from oddsdesk.services.display import Display, display_for
from oddsdesk.services.logins import Visitor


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
    def next_cursor(self) -> str | None:
        cursor: str | None = self.envelope.get("page", {}).get("next_cursor")
        return cursor


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


@dataclass
class PageRequest:
    hosted: Pipeline
    visitor: Visitor
    query: Mapping[str, str]

    def ask(self, tool: str, /, **arguments: object) -> Asked:
        """Call a tool as the visitor, charging their key's credits. An approver is not charged."""
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        return Asked(tool, given, self._pipeline.call(tool, given, self._caller))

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

    def asked_for(self, *names: str) -> dict[str, str]:
        return {name: self.query[name] for name in names if self.query.get(name)}

    def context_for(self, toolset: str) -> Context:
        return self._pipeline.context_of(self._caller, toolset)

    def may_use(self, tool: str) -> bool:
        return self.hosted.offers(tool, self.visitor.context.key)

    @cached_property
    def display(self) -> Display:
        return display_for(self.visitor.context)

    @property
    def _caller(self) -> Caller:
        return Caller(self.visitor.context.key)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return self.hosted.for_visitor(self.visitor.context)
