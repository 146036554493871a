"""Checks one venue, route by route, and then looks for fields that no answer had."""

from contextlib import AbstractContextManager
from difflib import get_close_matches

from oddsdesk.model.contracts import Contract, Venue
from oddsdesk.services.checks.lists import check_games, check_list, kinds_of_list
from oddsdesk.services.checks.markets import OPEN_MARKET_CHECKS, check_settled
from oddsdesk.services.checks.results import RouteCheck, checking
from oddsdesk.services.checks.samples import VenueSample
from oddsdesk.services.checks.streams import check_stream
from oddsdesk.services.context import Context
from oddsdesk.services.markets.session import why_not_called
from oddsdesk.venues.checks import checks_of


def check_venue(context: Context, venue: Venue, checks: list[RouteCheck]) -> None:
    def checked(name: str) -> AbstractContextManager[RouteCheck]:
        return checking(checks, venue, name)

    if why := why_not_called(context, venue):
        with checked("all") as check:
            check.skip(why)
        return
    sample = VenueSample(context, venue)
    _check_probes(sample, None, checks)
    with checked("games") as check:
        check_games(sample, check)
    if market := next(iter(sample.open_markets()), None):
        _check_probes(sample, market, checks)
        for name, check_market in OPEN_MARKET_CHECKS.items():
            with checked(name) as check:
                check_market(sample, market, check)
        with checked("stream") as check:
            check_stream(context, market, check)
    else:
        with checked("markets") as check:
            check.skip("No open market was listed, so books and history were not asked for.")
    for name, request in kinds_of_list(sample).items():
        with checked(name) as check:
            check_list(sample, request, check)
    with checked("settled market") as check:
        check_settled(sample, check)
    _warn_of_absent_fields(venue, checks)


def _check_probes(sample: VenueSample, market: Contract | None, checks: list[RouteCheck]) -> None:
    """Send the client's probes, and test what the venue's own `checks` module assumes of each."""
    venue = sample.adapter.name
    for name, request in sample.adapter.client.probes(market, sample.began_at).items():
        if request.kind == "resolution":
            continue  # An open market has no result, so a settled one is asked about later.
        with checking(checks, venue, name) as check:
            facts = sample.ask(check, request).facts
            for assumption in checks_of(venue).assumptions.get(name, ()):
                check.expect(assumption.holds(facts), assumption.text)


def _warn_of_absent_fields(venue: Venue, checks: list[RouteCheck]) -> None:
    """Warn of each declared field that no answer had, at the route that should have had it."""
    declared = {name for check in checks for name in check.survey.declared}
    came = {name for check in checks for name in check.survey.types}
    for name in sorted(declared - came - set(checks_of(venue).rare_fields)):
        check = next(each for each in checks if name in each.survey.declared)
        if name not in check.survey.faults:
            guess = _guess_at_new_name(name, came - declared)
            check.expect(False, f"{name} comes in some row.{guess}", surely=False)


def _guess_at_new_name(name: str, unread: set[str]) -> str:
    owner, _, field = name.partition(".")
    others = [each.partition(".")[2] for each in unread if each.startswith(f"{owner}.")]
    return "".join(f" It may now be {like}." for like in get_close_matches(field, others, 1))
