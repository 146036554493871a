"""Which of Tidepool's routes answer which need. It keeps no history and shows no trades."""

from dataclasses import replace

from oddsdesk.model.time import MINUTE
from oddsdesk.venues.requests import VenueRequest

HISTORY_STEPS = (MINUTE,)


def _pools(**query):
    return VenueRequest("catalogue", "tidepool_url", "/pools", query)


def catalogue_requests(walk):
    return [replace(_pools(), covers="open")]


def look_up(ask, named):
    page = ask(_pools(named=named.key))
    return page if page.facts.contracts else None


def refresh(ask, contracts):
    ask(_pools(named=",".join(contract.key for contract in contracts)))


def book(contract):
    return VenueRequest("book", "tidepool_url", f"/ladders/{contract.key}")


def history(ask, listed, terms, start, end, step):
    return []


def trades(ask, contract, start, end, limit):
    return iter(())


def probes(sample, now):
    return {"ladder": book(sample)} if sample else {"pools": _pools()}
