"""Loads a backtest's inputs: tapes, terms, results and phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import asdict

from oddsdesk.model.amounts import ONE
from oddsdesk.model.bundles import Spoken
from oddsdesk.model.contracts import Contract, Listed
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.speech import TRANSCRIPT
from oddsdesk.model.tape import MarketResult, Run, TapeMarket, TradingTerms
from oddsdesk.model.time import Instant, rfc3339
from oddsdesk.replay.approximate import Observed
from oddsdesk.replay.coverage import CoveredSpan, pieces_of
from oddsdesk.replay.timeline import NEVER
from oddsdesk.services.backtest.groups import MAX_MARKETS, markets_in
from oddsdesk.services.backtest.history_source import MAX_OBSERVED, ReplayData, observed_in
from oddsdesk.services.backtest.phrases import spoken_for
from oddsdesk.services.context import Context
from oddsdesk.services.markets.finding import find_market
from oddsdesk.services.markets.live_books import catch_up
from oddsdesk.services.markets.session import VenueSession
from oddsdesk.services.markets.terms import listed_result, listed_terms
from oddsdesk.services.mentions.linking import markets_of
from oddsdesk.venues.registry import references_in

if TYPE_CHECKING:
    from oddsdesk.services.backtest.replay_source import ReplaySource


class BacktestScope(NamedTuple):
    market_ids: Sequence[str] = ()
    """The markets as typed. If empty, all those of the event or the recording are used."""
    event_id: str | None = None
    recording: str | None = None
    start: Instant | None = None
    end: Instant | None = None
    data: ReplayData = "tape"
    step: int | None = None
    """The candles' period. By default it suits the span."""
    series: str | None = None


@dataclass
class BacktestMarket:
    contract: Contract
    runs: list[Run]
    pieces: list[CoveredSpan]
    """The recorded spans between the scope's start and end."""
    about: dict[str, TapeMarket]
    asset: str | None
    terms: TradingTerms
    """The terms to use where the tape itself states none."""
    result: MarketResult | None
    evidence: list[Evidence]
    observed: Sequence[Observed] = ()
    """Its candles or trades, where those stand in for a tape."""

    @property
    def used(self) -> list[TapeMarket]:
        return [self.about[piece.run.recording] for piece in self.pieces]


@dataclass
class BacktestInputs:
    markets: list[BacktestMarket]
    ids: dict[str, str]
    """Maps each market's name, as it was typed, to its id."""
    spoken: list[Spoken]
    start: Instant
    end: Instant
    data: ReplayData = "tape"
    missing: Sequence[Missing] = ()

    @property
    def evidence(self) -> list[Evidence]:
        heads = [last for each in self.spoken for last in (each.segments or [])[-1:]]
        said = [Evidence(last.hash, TRANSCRIPT, last.received_at) for last in heads]
        return [*(seen for market in self.markets for seen in market.evidence), *said]

    def replay_source(self, context: Context, end: Instant) -> "ReplaySource":
        from oddsdesk.services.backtest.replay_source import MarketSlice, ReplaySource

        slices = [
            MarketSlice(each.contract.market_id, each.pieces, each.about, each.asset, each.result)
            for each in self.markets
        ]
        return ReplaySource(context, slices, end)


def load_inputs(context: Context, scope: BacktestScope) -> BacktestInputs:
    if scope.start is not None and scope.end is not None and scope.start > scope.end:
        raise Refusal("invalid_argument", "start is after end.")
    catch_up(context, scope.end)
    session, typed = VenueSession(context), list(dict.fromkeys(scope.market_ids))
    if not typed and (scope.series or (scope.event_id and scope.data != "tape")):
        typed = markets_in(session, scope.event_id, scope.series, is_taped=scope.data == "tape")
    typed = typed or recorded_markets(context, scope)
    if len(typed) > MAX_MARKETS:
        raise Refusal("invalid_argument", f"A run takes {MAX_MARKETS} markets at most. Name fewer.")
    if scope.data != "tape":
        return _from_history(session, typed, scope)
    found = {name: _backtest_market(session, name, scope) for name in typed}
    markets = sorted({m.contract.market_id: m for m in found.values()}.items())
    ids = {name: market.contract.market_id for name, market in found.items()}
    pieces = [piece for _, market in markets for piece in market.pieces]
    if not pieces:
        raise Refusal(
            "not_found",
            "Nothing of these markets was recorded between start and end.",
            alternatives=[_span_of(context, market_id) for market_id, _ in markets[:10]],
        )
    settled = [market.result.at for _, market in markets if market.result]
    return BacktestInputs(
        [market for _, market in markets],
        ids,
        spoken_for(context, list(ids.values()), scope.event_id),
        min(piece.start for piece in pieces) if scope.start is None else scope.start,
        max(*(piece.end for piece in pieces), *settled, 0) if scope.end is None else scope.end,
    )


def _from_history(session: VenueSession, typed: list[str], scope: BacktestScope) -> BacktestInputs:
    context, now = session.context, session.context.clock()
    end, found, ids = now if scope.end is None else min(scope.end, now), {}, {}
    for done, name in enumerate(typed):
        context.progress(done, len(typed))
        listed = find_market(session, name)
        contract = listed.contract
        observed, seen = observed_in(session, listed, scope.data, (scope.start, end), scope.step)
        terms, evidence = listed_terms(session, listed)
        if result := listed_result(session, listed):
            result = result._replace(at=max([result.at, *(it.at for it in observed[-1:])]))
            result, evidence = result if result.at <= end else None, [*evidence, listed.evidence]
        ids[name] = contract.market_id
        found[contract.market_id] = BacktestMarket(
            contract, [], [], {}, None, terms, result, [*seen, *evidence], observed
        )
        if sum(len(each.observed) for each in found.values()) > MAX_OBSERVED:
            message = f"That is over {MAX_OBSERVED:,} {scope.data}. Narrow it with start and end."
            raise Refusal("invalid_argument", message)
    markets = [market for _, market in sorted(found.items())]
    times = [market.observed[at].at for market in markets if market.observed for at in (0, -1)]
    if not times:
        raise session.nothing_held(f"{scope.data[:-1]} of these markets between start and end")
    settled = [market.result.at for market in markets if market.result]
    return BacktestInputs(
        markets,
        ids,
        spoken_for(context, list(ids.values()), scope.event_id),
        min(times) if scope.start is None else scope.start,
        max(*times, *settled) if scope.end is None else scope.end,
        scope.data,
        each_once(session.missing),
    )


def recorded_markets(context: Context, scope: BacktestScope) -> list[str]:
    if not (scope.event_id or scope.recording):
        raise Refusal("invalid_argument", "Name a market, an event or a recording.")
    with context.store.read() as db:
        named = (db.contracts.event_named(each, 0) for each in references_in(scope.event_id or ""))
        event_id = next((each.event.event_id for each in named if each), scope.event_id)
        listed = db.contracts.ids_of_event(event_id) if event_id else []
        ids = db.tapes.market_ids(event_id, scope.recording, listed)
        if not ids and (transcript := db.transcripts.get(scope.event_id or "")):
            linked = {market.market_id for market in markets_of(db, transcript)}
            ids = [each for each in db.tapes.market_ids(None, scope.recording) if each in linked]
    if not ids:
        raise not_recorded(context, "No market of this event or recording")
    return ids


def not_recorded(context: Context, what: str) -> Refusal:
    with context.store.read() as db:
        held = db.tapes.market_ids()
    return Refusal(
        "not_found",
        f"{what} has a tape here, and venues keep no past books. data=candles or data=trades "
        "needs none. set_recording records one, and `oddsdesk import` takes a saved stream.",
        alternatives=[{"market_id": market_id} for market_id in held[:10]],
    )


def _backtest_market(session: VenueSession, typed: str, scope: BacktestScope) -> BacktestMarket:
    listed = find_market(session, typed, None)
    contract, end = listed.contract, NEVER if scope.end is None else scope.end
    with session.context.store.read() as db:
        runs, about = db.tapes.runs(contract.market_id), db.tapes.about(contract.market_id)
    if not (runs := [run for run in runs if scope.recording in (None, run.recording)]):
        raise not_recorded(session.context, f"No market named {contract.market_id}")
    first = about[min(runs, key=lambda run: run.start).recording]
    terms, evidence = listed_terms(session, listed)
    if result := known_result(session, listed, about):
        # A listing's time for it is the venue's, which may be before our last frame.
        result = result._replace(at=max(result.at, *(run.end for run in runs)))
        evidence += [listed.evidence] if contract.payout is not None else []
    # A bundle's terms come first, so that it gives here what it gave where it was made.
    stated = {name: value for name, value in asdict(first.terms).items() if value}
    return BacktestMarket(
        contract=contract,
        runs=runs,
        pieces=pieces_of(runs, scope.start or 0, end),
        about=about,
        asset=first_asset(contract, about),
        terms=TradingTerms(**asdict(terms) | stated),
        result=result if result and result.at <= end else None,
        evidence=evidence,
    )


def known_result(
    session: VenueSession, listed: Listed, about: dict[str, TapeMarket]
) -> MarketResult | None:
    """Return the market's result from its tape, or else from its listing."""
    with session.context.store.read() as db:
        part = db.tapes.settling_part(listed.contract.market_id)
    if part is None or part.payout is None or part.settled_at is None:
        return listed_result(session, listed)
    is_own = about[part.recording].asset == first_asset(listed.contract, about)
    return MarketResult(part.settled_at, part.payout if is_own else ONE - part.payout)


def first_asset(contract: Contract, about: dict[str, TapeMarket]) -> str | None:
    """Return the first outcome's asset. With no listing, take the first recording's."""
    return contract.assets[0] if contract.assets else next(iter(about.values())).asset


def _span_of(context: Context, market_id: str) -> dict[str, str]:
    with context.store.read() as db:
        pieces = pieces_of(db.tapes.runs(market_id))
    return {
        "market_id": market_id,
        "start": rfc3339(pieces[0].start),
        "end": rfc3339(pieces[-1].end),
    }
