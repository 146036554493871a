"""`get_snapshot` returns each source's prices as they were at a past moment."""

from typing import Annotated

from pydantic import Field

from oddsdesk.services.answers import Answer, Pager, Time
from oddsdesk.services.context import Context
from oddsdesk.services.games import Linker
from oddsdesk.services.lookup import find_game
from oddsdesk.services.odds.choosing import find_types
from oddsdesk.services.odds.prices import OddsQuery, SourceOdds, page_of_prices
from oddsdesk.services.odds.selection import select_from
from oddsdesk.services.odds.slate import SlateLoader
from oddsdesk.services.odds.source_names import check_source_names
from oddsdesk.services.odds.view import with_caveats


class SnapshotQuery(OddsQuery):
    as_of: Annotated[Time, Field(description="The RFC 3339 time to look from.")]


def get_snapshot(context: Context, query: SnapshotQuery) -> Answer[list[SourceOdds]]:
    pager = Pager(query, context.clock())
    with context.store.read() as db:
        slate = SlateLoader(Linker(db, pager.now, query.as_of))
        event = find_game(slate.linker, query.event_id)
        types = find_types(slate.market_types([event])[0], query.market_type, query.as_of)
        views = list(map(with_caveats, slate.views_at([(event, t, query.as_of) for t in types])))
        selection = select_from(event, views, query)
        check_source_names(db, selection.sources, sources=query.sources)
    return page_of_prices(pager, selection, query.sources)
