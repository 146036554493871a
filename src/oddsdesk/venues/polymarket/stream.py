"""Reads Polymarket's WebSocket frames. A size is a new total, and the two assets mirror."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from oddsdesk.model.amounts import ONE, micros, price_micros
from oddsdesk.model.tape import ASK, BID
from oddsdesk.model.time import Instant, from_epoch
from oddsdesk.pricing.books import other_outcome
from oddsdesk.replay.tape_writer import BookState, TapeWriter
from oddsdesk.venues.polymarket import wire
from oddsdesk.venues.polymarket.ids import POLYMARKET, is_condition, reference
from oddsdesk.venues.polymarket.parse import book_in
from oddsdesk.venues.polymarket.sequencing import Position, Sequencing, position_of
from oddsdesk.venues.requests import first_row
from oddsdesk.venues.streams import Adopt, OutOfStep, StreamReader, is_plain_text, no_others

_TYPES = ("book", "price_change", "last_trade_price", "tick_size_change", "best_bid_ask")


class _Kind(Struct, gc=False):
    event_type: str | None = None
    timestamp: int | str | None = None
    asset_id: str | None = None


class _Change(Struct, gc=False):
    asset_id: str
    price: Decimal
    size: Decimal
    side: Literal["BUY", "SELL"]
    epoch: str | None = None
    seq: int | str | None = None


class _Changes(Struct, gc=False):
    market: str
    price_changes: list[_Change]


class _BookPosition(wire.Book):
    tick_size: Decimal | None = None
    epoch: str | None = None
    seq: int | str | None = None


class _LastTrade(_Change, kw_only=True):
    market: str
    transaction_hash: str | None = None


class _Tick(Struct):
    market: str
    new_tick_size: Decimal


class _Resolved(Struct):
    market: str
    assets_ids: list[str] = []
    winning_asset_id: str | None = None


_kind, _changes = msgspec.json.Decoder(_Kind).decode, msgspec.json.Decoder(_Changes).decode


class PolymarketStreamReader(StreamReader):
    CAPACITY = 200  # No snapshots come past about 750 assets, and a market has two.
    PING, PONG = "PING", b"PONG"
    FRAME_IS_A_RESPONSE = True
    CHANGE_MARK = b"price_change"

    def __init__(
        self,
        tape_writer: TapeWriter,
        adopt: Adopt = no_others,
        sequencing: Sequencing | None = None,
    ) -> None:
        super().__init__(tape_writer, adopt)
        self._sequencing = sequencing or Sequencing()
        self._last: dict[str, Position] = {}
        self._last_trade: dict[BookState, tuple[object, str]] = {}

    def for_next_connection(self) -> Self:
        return type(self)(self.tape_writer, sequencing=self._sequencing)

    @staticmethod
    def recognises(frame: bytes) -> bool:
        return msgspec.json.decode(first_row(frame).get("event_type", b"0")) in _TYPES

    @staticmethod
    def stamp_of(frame: bytes) -> Instant | None:
        stamps = (_kind(message).timestamp for message in _messages(frame))
        return max((from_epoch(int(stamp)) for stamp in stamps if stamp), default=None)

    @staticmethod
    def may_begin_connection(frame: bytes) -> bool:
        return any(_kind(message).event_type == "book" for message in _messages(frame))

    def subscription(self, assets: Sequence[Sequence[str]], *, is_first: bool) -> list[object]:
        kind = {"type": "market"} if is_first else {"operation": "subscribe"}
        ids = [asset for its in assets for asset in its]
        return [{**kind, "assets_ids": ids, "custom_feature_enabled": True}]

    def _read(self, frame: bytes) -> None:
        if is_plain_text(frame):  # Such as PONG, NO NEW ASSETS, or nothing at all.
            return
        faults = []
        for message in _messages(frame):
            try:
                self._take(message)
            except OutOfStep as fault:
                faults.append(fault)
        if faults:
            raise faults[0]

    def _take(self, message: bytes | msgspec.Raw) -> None:
        its = _kind(message)
        if its.event_type == "price_change":
            self._take_changes(_changes(message))
        elif its.event_type == "book" or (its.event_type is None and its.asset_id):
            self._take_book(msgspec.json.decode(message, type=_BookPosition))
        elif its.event_type == "last_trade_price":
            self._take_trade(msgspec.json.decode(message, type=_LastTrade))
        elif its.event_type == "tick_size_change":
            tick = msgspec.json.decode(message, type=_Tick)
            self._set_tick(self._known(tick.market), tick.new_tick_size)
        elif its.event_type == "market_resolved":
            self._take_result(msgspec.json.decode(message, type=_Resolved))

    def _known(self, condition: str) -> BookState | None:
        return self.book_states.get(condition) or self.book_states.get(reference(condition).key)

    def _take_book(self, its: _BookPosition) -> None:
        if not is_condition(its.market):
            raise ValueError("a book's market is not a condition id")
        book_state = self._book_state(POLYMARKET, reference(its.market).key, its.asset_id)
        if book_state is None:
            return
        book = (
            book_in(its) if its.asset_id == book_state.about.asset else other_outcome(book_in(its))
        )
        before = self._last.pop(its.asset_id, None)
        if position := position_of(its.epoch, its.seq):
            self._last[its.asset_id] = position
            is_jump = before and self._sequencing.is_trusted and before.skips_to(position)
            if is_jump and not book_state.matches(book):
                self.tape_writer.gap([book_state], "missed_frames")
        self._set_tick(book_state, its.tick_size)
        self.tape_writer.snapshot(book_state, book)

    def _take_changes(self, frame: _Changes) -> None:
        book_state = self._known(frame.market)
        if book_state is None or not book_state.is_known:
            return
        fresh = self._in_sequence(book_state, frame.price_changes)
        own = [each for each in fresh if each.asset_id == book_state.about.asset]
        changes = []
        for each in own or fresh:
            side, price = BID if each.side == "BUY" else ASK, price_micros(each.price)
            size = micros(each.size)
            changes.append((side, price, size) if own else (side ^ 1, ONE - price, size))
        self.tape_writer.change(book_state, changes)

    def _in_sequence(self, book_state: BookState, changes: list[_Change]) -> list[_Change]:
        """Return the changes to apply. Until `seq` is trusted, that is all of them."""
        if not self._last:
            return changes
        fresh, sequencing = [], self._sequencing
        before = {each.asset_id: self._last.get(each.asset_id) for each in changes}
        for each in changes:
            if (new := position_of(each.epoch, each.seq)) and (first := before[each.asset_id]):
                last, was_trusted = self._last[each.asset_id], sequencing.is_trusted
                if last.skips_to(new):
                    sequencing.note_break()
                    if was_trusted:
                        self.tape_writer.gap([book_state], "missed_frames")
                        raise OutOfStep(f"seq went from {last.seq} to {new.seq}", "missed_frames")
                elif new.seq <= first.seq:
                    if was_trusted:
                        continue
                    sequencing.note_break()
                elif new.seq > last.seq:
                    sequencing.note_step()
                self._last[each.asset_id] = max(new, last) if was_trusted else new
            fresh.append(each)
        return fresh

    def _take_trade(self, trade: _LastTrade) -> None:
        if (book_state := self._known(trade.market)) is None:
            return
        is_own, price = trade.asset_id == book_state.about.asset, price_micros(trade.price)
        taker_bought, size = (trade.side == "BUY") == is_own, micros(trade.size)
        price = price if is_own else ONE - price
        # One match may be announced once for each asset.
        mark = trade.transaction_hash, (taker_bought, price, size)
        last, asset = self._last_trade.get(book_state, (0, ""))
        if not (trade.transaction_hash and mark == last and trade.asset_id != asset):
            self._last_trade[book_state] = mark, trade.asset_id
            self.tape_writer.trade(book_state, taker_bought, price, size)

    def _set_tick(self, book_state: BookState | None, tick: Decimal | None) -> None:
        if book_state and tick:
            self.tape_writer.set_terms(
                book_state, replace(book_state.terms, ticks=((0, price_micros(tick) or 1),))
            )

    def _take_result(self, news: _Resolved) -> None:
        """Close the book and record the winner. At 50-50 only the listing has the payout."""
        if (book_state := self._known(news.market)) is None:
            return
        self.tape_writer.gap([book_state], "closed", self.tape_writer.now)
        if news.winning_asset_id == book_state.about.asset:
            self.tape_writer.settle(book_state, ONE)
        elif news.winning_asset_id in news.assets_ids:
            self.tape_writer.settle(book_state, 0)
        self.wants_listing = True


def _messages(frame: bytes) -> Sequence[bytes | msgspec.Raw]:
    is_list = frame.lstrip()[:1] == b"["
    return msgspec.json.decode(frame, type=list[msgspec.Raw]) if is_list else (frame,)
