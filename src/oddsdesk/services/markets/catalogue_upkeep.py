"""Drops the markets and the raw pages that the catalogue no longer needs."""

from oddsdesk.model.time import DAY, Instant
from oddsdesk.model.venues import Venue
from oddsdesk.services.context import Context

_PRUNED_AT_ONCE = 200


def tidy(
    context: Context, venue: Venue, began_at: Instant, *, has_all: bool, complete: bool
) -> None:
    """Take the prices off markets that may have gone, and forget those that ended long ago.

    A pass that `has_all` open markets shows which have gone. A catalogue that is not `complete`
    can miss a market's end, so there a market also goes once it has long been unseen.
    """
    long_ago = began_at - context.settings.catalogue_keep_days * DAY
    while not context.jobs.stopping.is_set():
        with context.store.write() as db:
            withdrawn = 0
            if has_all:
                withdrawn = db.catalogue.withdraw_unseen(venue, began_at)
            elif not complete:
                withdrawn = db.catalogue.withdraw_unseen(venue, long_ago, unless_imported=True)
            if not (withdrawn or db.catalogue.forget_closed(venue, long_ago)):
                if has_all:
                    db.search.compact()
                return


def prune_pages(context: Context) -> None:
    """Prune excess pages under the write lock, so a refetched page cannot lose its file."""
    kept_bytes = context.settings.catalogue_capture_megabytes * 10**6
    while True:
        with context.store.write() as db:
            hashes = db.venues.pages_beyond(kept_bytes, _PRUNED_AT_ONCE)
            db.captures.mark_pruned(hashes, context.clock())
            context.store.files.remove(*hashes)
        if not hashes:
            return
