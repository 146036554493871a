"""Gathers the page of a whole answer."""

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.visibility import find_operation
from oddsdesk.surfaces.web.page_request import PageRequest, Values


def answer(page_request: PageRequest) -> Values:
    """Run any read tool and show its whole answer. A figure's evidence link leads here."""
    arguments = {k: v for k, v in page_request.query.items() if k != "cursor_trail"}
    operation = find_operation(page_request.hosted.operations(), arguments.pop("tool", ""))
    if operation.writes:
        raise Refusal("forbidden", "A link can only read.")
    return {"asked": page_request.ask(operation.name, **arguments)}
