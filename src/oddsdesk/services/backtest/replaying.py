"""Replays a strategy on its backtest inputs, once for the result and again at other latencies."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from msgspec.structs import replace
from pydantic import Field

from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.tape import PhraseHeard, TradingTerms, supplied_fee
from oddsdesk.model.time import MINUTE, SECOND, Instant
from oddsdesk.replay.approximate import Approximate
from oddsdesk.replay.coverage import gaps_within
from oddsdesk.replay.engine import Engine
from oddsdesk.replay.market import Market
from oddsdesk.replay.matching import Simulated
from oddsdesk.replay.orders import Money, money
from oddsdesk.replay.scorecard import RunScore, score
from oddsdesk.replay.strategy import Strategy
from oddsdesk.replay.timeline import Timeline
from oddsdesk.services.answers import Arguments
from oddsdesk.services.backtest.assumptions import Basis, assumptions
from oddsdesk.services.backtest.history_source import HistorySource
from oddsdesk.services.backtest.inputs import BacktestInputs
from oddsdesk.services.backtest.phrases import NO_TRANSCRIPT, has_untimed_words, phrases_in
from oddsdesk.services.backtest.reports import SimulationReport, latency_row, report_of
from oddsdesk.services.context import Context
from oddsdesk.venues.registry import references_in

if TYPE_CHECKING:
    from oddsdesk.services.backtest.replay_source import ReplaySource

MAX_ROWS_A_CALL = 10_000_000
OTHER_LATENCIES = (0, 250, 1000)


class ReplayConditions(Arguments):
    latency_ms: int = Field(100, ge=0, le=10 * MINUTE)
    cash: float = Field(10_000, ge=0, le=10**9)
    fee_rate: float | None = Field(
        None, ge=0, le=1, description="Where a fee is unknown: r in size x r x p x (1 - p)."
    )
    max_book_age_seconds: int = Field(60, ge=0, le=10**6, description="Of a sampled book.")

    @property
    def opening_cash(self) -> Money:
        return money(Decimal(str(self.cash)))

    def terms_for(self, market_id: str, held: TradingTerms) -> TradingTerms:
        if held.fee or self.fee_rate is None:
            return held
        return replace(held, fee=supplied_fee(market_id, self.fee_rate))


class Replay:
    def __init__(
        self,
        context: Context,
        inputs: BacktestInputs,
        conditions: ReplayConditions,
        *,
        end: Instant | None = None,
        is_limited: bool = True,
        varies_latency: bool = True,
        more_passes: int = 0,
    ) -> None:
        self.context, self.inputs, self.conditions = context, inputs, conditions
        self.end = inputs.end if end is None else end
        self.is_approximate = inputs.data != "tape"
        self.replay_source: ReplaySource | HistorySource = (
            HistorySource([(its.observed, its.result) for its in inputs.markets])
            if self.is_approximate
            else inputs.replay_source(context, self.end)
        )
        if is_limited:
            check_size(self.replay_source, more_passes)
        self._more_passes = more_passes
        others = OTHER_LATENCIES if varies_latency and not self.is_approximate else ()
        self._others = [each for each in others if each != conditions.latency_ms]
        self._terms = [conditions.terms_for(m.contract.market_id, m.terms) for m in inputs.markets]
        self._done = 0

    def run(self, make: Callable[[], Strategy], since: Instant | None = None) -> SimulationReport:
        """Replay a new strategy at each latency. Phrases said before `since` are not heard."""
        strategy, latency, inputs = make(), self.conditions.latency_ms, self.inputs
        phrases = self._phrases(strategy, since)
        exchange, markets = self._pass(strategy, latency, phrases)
        bases = [
            Basis(market, terms, its.used, market.terms.fee is terms.fee is not its.terms.fee)
            for market, terms, its in zip(markets, self._terms, inputs.markets, strict=True)
        ]
        said = assumptions(
            exchange=exchange,
            bases=bases,
            spoken=inputs.spoken,
            has_trades=self.replay_source.trade_count > 0,
            has_fee_rate=self.conditions.fee_rate is not None,
            data=inputs.data,
        )
        gaps = [
            (its.contract.market_id, gap)
            for its in inputs.markets
            for gap in gaps_within(its.runs, inputs.start, self.end)
            if not self.is_approximate
        ]
        report = report_of("replay", exchange, (inputs.start, self.end), latency, gaps, said)
        if self.is_approximate:
            report.scorecard["approximate"] = True
        elif exchange.orders:
            scores = {n: score(self._pass(make(), n, phrases)[0]) for n in self._others}
            scores[latency] = score(exchange)
            report.scorecard["by_latency"] = [latency_row(n, scores[n]) for n in sorted(scores)]
        report.evidence = [*self.replay_source.evidence.values(), *inputs.evidence]
        report.missing = self._missing()
        report.missing += [NO_TRANSCRIPT] if strategy._listens() and not inputs.spoken else []
        return report

    def score(self, strategy: Strategy, since: Instant | None) -> RunScore:
        phrases = self._phrases(strategy, since)
        return score(self._pass(strategy, self.conditions.latency_ms, phrases)[0])

    def _phrases(self, strategy: Strategy, since: Instant | None) -> list[PhraseHeard]:
        heard = phrases_in(self.context, self.inputs.spoken, strategy.phrases)
        return [each for each in heard if each.at >= (since or 0)]

    def _exchange(self, latency: int) -> Simulated:
        timeline, cash = Timeline(self.inputs.start), self.conditions.opening_cash
        whole_cents = self.context.settings.kalshi_whole_cents
        if self.is_approximate:
            observed = {its.contract.market_id: its.observed for its in self.inputs.markets}
            return Approximate(timeline, cash, latency, observed, whole_cents=whole_cents)
        oldest = self.conditions.max_book_age_seconds * SECOND
        return Simulated(timeline, cash, latency, whole_cents=whole_cents, max_book_age=oldest)

    def _pass(
        self, strategy: Strategy, latency: int, phrases: Sequence[PhraseHeard]
    ) -> tuple[Simulated, list[Market]]:
        from oddsdesk.replay.rows import one_by_one

        markets = [
            Market(its.contract.market_id, its.contract.outcomes, terms, its.contract.slug)
            for its, terms in zip(self.inputs.markets, self._terms, strict=True)
        ]
        exchange = self._exchange(latency)
        engine = Engine(markets, strategy, exchange, phrases, references_in=references_in)
        total = self.replay_source.row_count * (len(self._others) + self._more_passes + 1)
        for rows in self.replay_source:
            engine.play(one_by_one(rows))
            if self._done < total:
                self._done = min(self._done + len(rows), total)
                self.context.progress(self._done, total)
        engine.finish(self.end)
        return exchange, markets

    def _missing(self) -> list[Missing]:
        why = f"It has no {self.inputs.data} between start and end."
        unseen = (it for it in self.inputs.markets if not (it.pieces or it.observed))
        missing = [
            *self.inputs.missing,
            *(Missing(what=it.contract.market_id, why=why) for it in unseen),
        ]
        for each in self.inputs.spoken:
            transcript, name = each.transcript, f"the transcript {each.transcript.event_id}"
            if has_untimed_words(each):
                missing.append(Missing(what=name, why="Some of it has no time, and was not heard."))
            if transcript.coverage != "complete":
                why = "It is not complete, so a phrase may have been said and not heard."
                missing.append(Missing(what=name, why=why))
        return missing


def check_size(replay_source: "ReplaySource | HistorySource", swept: int = 0) -> None:
    """Refuse too long a run. One pass of a sweep counts as a quarter, since a run makes four."""
    if (rows := replay_source.row_count * (4 + swept) // 4) > MAX_ROWS_A_CALL:
        raise Refusal(
            "invalid_argument",
            f"That is {rows:,} rows of tape, and a call takes "
            f"{MAX_ROWS_A_CALL:,}. "
            "Narrow it with start and end. `oddsdesk sim` has no limit.",
        )
