"""Reads Kalshi's WebSocket frames. A delta is a difference, and `seq` counts per subscription."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from typing import Self

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from oddsdesk.model.amounts import ONE, Micros, micros, price_micros
from oddsdesk.model.tape import ASK, BID
from oddsdesk.model.time import Instant, from_epoch
from oddsdesk.model.trading import Level
from oddsdesk.pricing.books import book_of, is_crossed, mirrored
from oddsdesk.replay.tape_writer import BookState, Pulse, TapeWriter
from oddsdesk.venues.kalshi.ids import KALSHI, reference
from oddsdesk.venues.requests import WireKey, decode, first_row, time_of
from oddsdesk.venues.streams import Adopt, OutOfStep, StreamReader, no_others

_TYPES = ("subscribed", "ok", "orderbook_snapshot", "orderbook_delta", "trade", "ticker")

_SIDES = ("yes_dollars_fp", "no_dollars_fp")
_BOOK_TYPES = ("orderbook_snapshot", "orderbook_delta")
_RESULTS = {"yes": ONE, "no": 0}
_ALREADY_SUBSCRIBED = 6

_Last = dict[int | None, tuple[int, bytes]]
"""Maps each subscription to its last sequence number and frame."""


class _Frame(Struct, gc=False):
    type: str = ""
    sid: int | None = None
    seq: int | None = None
    msg: Raw = Raw(b"{}")
    sending_ts_ms: int | None = None


class _Delta(Struct, gc=False):
    market_ticker: str
    side: str
    price_dollars: Decimal
    delta_fp: Decimal


class _TradeMessage(Struct, gc=False):
    market_ticker: str
    yes_price_dollars: Decimal
    count_fp: Decimal
    taker_outcome_side: str | None = None
    taker_side: str | None = None
    is_block_trade: bool = False


class _Range(Struct):
    start: Decimal
    step: Decimal


class _Lifecycle(Struct):
    market_ticker: str = ""
    event_type: str = ""
    result: str | None = None
    settlement_value: Decimal | None = None
    price_ranges: list[_Range] | None = None


class _Notice(Struct):
    channel: str | None = None
    sid: int | None = None
    code: int | None = None


class _Stamps(Struct):
    ts_ms: int | None = None
    ts: int | str | None = None


_frame, _delta = msgspec.json.Decoder(_Frame).decode, msgspec.json.Decoder(_Delta).decode


class KalshiStreamReader(StreamReader):
    CHANGE_MARK = b"orderbook_delta"
    UNSTATED_QUOTING = (
        "It does not show how its NO side is quoted, and was read at NO prices, Kalshi's "
        "default. If it was recorded with use_yes_price, import it with --yes-prices --replace."
    )

    def __init__(
        self, tape_writer: TapeWriter, adopt: Adopt = no_others, *, yes_prices: bool = True
    ) -> None:
        """With `yes_prices`, read the NO side as quoted at YES prices, as `subscription` asks."""
        super().__init__(tape_writer, adopt)
        self.yes_prices = yes_prices
        self._last: _Last = {}
        self._book_sid: int | None = None
        self._trade_sid: int | None = None
        self._pulse = Pulse()
        self._results: dict[str, Micros] = {}
        self._ids = count(1)

    @classmethod
    def for_file(cls, tape_writer: TapeWriter, adopt: Adopt, *, yes_prices: bool) -> Self:
        return cls(tape_writer, adopt, yes_prices=yes_prices)

    @staticmethod
    def recognises(frame: bytes) -> bool:
        fields = first_row(frame)
        return "msg" in fields and msgspec.json.decode(fields.get("type", b"0")) in _TYPES

    @staticmethod
    def stamp_of(frame: bytes) -> Instant | None:
        its = _frame(frame)
        stamps = decode(its.msg, _Stamps)
        stamp = its.sending_ts_ms or stamps.ts_ms or stamps.ts
        return from_epoch(stamp) if isinstance(stamp, int) else time_of(stamp)

    @staticmethod
    def shows_yes_prices(frame: bytes) -> bool | None:
        """Whether a snapshot quotes NO at YES prices. The wrong assumption crosses the book."""
        if b"orderbook_snapshot" not in frame:
            return None
        its = _frame(frame)
        if its.type != "orderbook_snapshot":
            return None
        _, yes, no = _snapshot(its.msg)
        at_yes, at_no = is_crossed(book_of(yes, no)), is_crossed(book_of(yes, mirrored(no)))
        return None if at_yes == at_no else at_no

    def subscription(self, assets: Sequence[Sequence[str]], *, is_first: bool) -> list[object]:
        tickers = [ticker for (ticker,) in assets]
        books = {"market_tickers": tickers, "use_yes_price": True}
        asked: list[dict[str, object]] = [{"channels": ["orderbook_delta", "trade"], **books}]
        if is_first:
            asked.append({"channels": ["market_lifecycle_v2"]})
        return [{"id": next(self._ids), "cmd": "subscribe", "params": each} for each in asked]

    def _read(self, frame: bytes) -> None:
        its = _frame(frame)
        missed = None
        if its.sid != self._book_sid and its.type in _BOOK_TYPES:
            missed = None if self._book_sid is None else self._resubscribed({})
            self._book_sid = its.sid
        elif its.type == "trade":
            self._trade_sid = its.sid
        is_book_count = its.seq is not None and its.sid == self._book_sid
        if its.seq is not None and its.sid in (self._book_sid, self._trade_sid):
            last, previous = self._last.get(its.sid) or (its.seq - 1, b"")
            self._last[its.sid] = its.seq, frame
            if its.seq != last + 1:
                if frame == previous:
                    return
                missed = self._jumped(its.sid, last, its.seq)
        self._take(its)
        if is_book_count:
            self._pulse.at = self.tape_writer.now
        if missed:
            raise missed

    def _take(self, its: _Frame) -> None:
        if its.type == "orderbook_delta":
            self._take_delta(_delta(its.msg))
        elif its.type == "orderbook_snapshot":
            self._take_snapshot(its.msg)
        elif its.type == "trade":
            self._take_trade(decode(its.msg, _TradeMessage))
        elif its.type.startswith("market_lifecycle"):
            self._take_lifecycle(decode(its.msg, _Lifecycle))
        elif its.type in ("subscribed", "error"):
            self._take_notice(its.type, decode(its.msg, _Notice))

    def _jumped(self, sid: int | None, last: int, seq: int) -> OutOfStep | None:
        if sid != self._book_sid:
            self.tape_writer.hiccup(self.book_states.values(), "missed_frames")
            return None
        if seq == 1:
            return self._resubscribed({sid: self._last[sid]})
        why = f"frames were missed: seq went from {last} to {seq}"
        return self.lose("missed_frames", why, self._pulse.at)

    def _resubscribed(self, last: _Last) -> OutOfStep:
        """Treat a new book subscription as a reconnection. A saved file may hold several."""
        self._last, self._trade_sid = last, None
        return self.lose("disconnected", "the subscription began again", self._pulse.at)

    def _take_delta(self, delta: _Delta) -> None:
        book_state = self.book_states.get(delta.market_ticker)
        if book_state is None or not book_state.is_known:
            return
        if delta.side not in _RESULTS:
            raise ValueError("a delta's side is neither yes nor no")
        side, price = BID if delta.side == "yes" else ASK, price_micros(delta.price_dollars)
        price = ONE - price if side and not self.yes_prices else price
        change = micros(abs(delta.delta_fp))
        total = book_state.sides[side].get(price, 0) + (change if delta.delta_fp > 0 else -change)
        if total < 0:
            self.tape_writer.gap([book_state], "missed_frames")
            raise OutOfStep("a delta takes more from a level than it has", "missed_frames")
        self.tape_writer.change(book_state, ((side, price, total),))

    def _take_snapshot(self, message: Raw) -> None:
        ticker, yes, no = _snapshot(message)
        if book_state := self._book_state(KALSHI, ticker):
            book_state.pulse = self._pulse
            self.tape_writer.snapshot(
                book_state, book_of(yes, no if self.yes_prices else mirrored(no))
            )

    def _take_trade(self, trade: _TradeMessage) -> None:
        """Write a trade to the tape, unless it is a block trade, which fills no resting order."""
        book_state, side = self.book_states.get(trade.market_ticker), trade.taker_outcome_side
        if (side or trade.taker_side) not in _RESULTS:
            raise ValueError("a trade has no taker's side")
        if book_state and not trade.is_block_trade:
            price, size = price_micros(trade.yes_price_dollars), micros(trade.count_fp)
            self.tape_writer.trade(book_state, (side or trade.taker_side) == "yes", price, size)

    def _take_lifecycle(self, news: _Lifecycle) -> None:
        if (book_state := self.book_states.get(news.market_ticker)) is None:
            return
        self.wants_listing = True
        if news.event_type in ("determined", "settled"):
            self._take_result(book_state, news)
        elif news.event_type == "deactivated":
            self.tape_writer.gap([book_state], "paused", self.tape_writer.now)
        elif news.event_type == "activated" and book_state.gap == "paused":
            book_state.gap = "disconnected"
            raise OutOfStep("a paused market has reopened", "paused")
        elif news.price_ranges:
            ticks = sorted((price_micros(r.start), price_micros(r.step)) for r in news.price_ranges)
            if all(step for _, step in ticks):
                self.tape_writer.set_terms(
                    book_state, replace(book_state.terms, ticks=tuple(ticks))
                )

    def _take_result(self, book_state: BookState, news: _Lifecycle) -> None:
        """Close the book, and record the result once settled, since until then it may change."""
        self.tape_writer.gap([book_state], "closed", self.tape_writer.now)
        if news.result in _RESULTS:
            self._results[news.market_ticker] = _RESULTS[news.result]
        elif news.settlement_value is not None:
            self._results[news.market_ticker] = price_micros(news.settlement_value)
        if news.event_type == "settled" and news.market_ticker in self._results:
            self.tape_writer.settle(book_state, self._results[news.market_ticker])

    def _take_notice(self, kind: str, notice: _Notice) -> None:
        if kind == "error" and notice.code != _ALREADY_SUBSCRIBED:
            raise self.lose("disconnected", f"Kalshi sent error {notice.code}")
        if notice.channel == "orderbook_delta" and self._book_sid is None:
            self._book_sid = notice.sid


def _snapshot(message: Raw) -> tuple[str, list[Level], list[Level]]:
    fields = decode(message, dict[str, Raw])
    present = tuple(name[:2] for name in _SIDES if name in fields)
    # An empty side's key is left out, so a list under any other name may be that side renamed.
    if len(present) < 2 and any(
        bytes(value)[:1] in b"[{" and not name.startswith(present) for name, value in fields.items()
    ):
        raise ValueError("a snapshot has no yes_dollars_fp and no_dollars_fp")
    yes, no = (
        [
            Level(price_micros(price), micros(size))
            for price, size in msgspec.json.decode(
                fields.get(name, b"null"), type=list[tuple[Decimal, Decimal]] | None
            )
            or ()
        ]
        for name in _SIDES
    )
    ticker = msgspec.json.decode(fields.get("market_ticker", b"null"), type=WireKey)
    return reference(ticker).key, yes, no
