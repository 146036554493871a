"""`get_snapshot`."""

from typing import Annotated

from pydantic import Field

from oddsdesk.services.answers import Answer, Pager, Time
from oddsdesk.services.context import Context
from oddsdesk.services.lookup import find_event
from oddsdesk.services.odds.choosing import find_types
from oddsdesk.services.odds.prices import OddsQuery, SourceOdds, page_of_prices
from oddsdesk.services.odds.selection import select_from
from oddsdesk.services.odds.source_names import check_source_names
from oddsdesk.services.odds.view import view_at, with_caveats


class SnapshotQuery(OddsQuery):
    as_of: Annotated[Time, Field(description="The RFC 3339 time to look from.")]


def get_snapshot(context: Context, query: SnapshotQuery) -> Answer[list[SourceOdds]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        event = find_event(db, query.event_id, pager.now, query.as_of)
        types = find_types(db, event, query.market_type, query.as_of)
        views = [with_caveats(view_at(db, event, key, query.as_of)) for key in types]
        selection = select_from(event, views, query)
        check_source_names(db, selection.sources, sources=query.sources)
    return page_of_prices(pager, selection, query.sources)
