"""Writes orders and rules as a strategy file. Every value goes in as a Python literal."""

from collections.abc import Iterator, Sequence

from oddsdesk.model.time import rfc3339
from oddsdesk.replay.plan import PlannedOrder

_OPENING = '''\
"""Drafted from rules. Each sends its order once. Read it before you run it."""

from oddsdesk import Strategy


class Drafted(Strategy):'''


def draft(steps: Sequence[PlannedOrder]) -> str:
    return "\n".join([_OPENING, *(line and f"    {line}" for line in _body(steps)), ""])


def _body(steps: Sequence[PlannedOrder]) -> Iterator[str]:
    numbered = list(enumerate(steps, 1))
    yield f"markets = {list(dict.fromkeys(step.market_id for step in steps))!r}"
    if phrases := list(dict.fromkeys(step.phrase for step in steps if step.phrase)):
        yield f"phrases = {phrases!r}"
    yield from ("", "def on_start(self):", "    self.sent = set()")
    for number, step in numbered:
        if step.at is not None:
            yield f"    self.call_at({rfc3339(step.at)!r}, self.send_{number})"
    if priced := [(n, step) for n, step in numbered if step.price_below or step.price_above]:
        yield from ("", "def on_book(self, book):")
    for number, step in priced:
        level = f"<= {step.price_below!r}" if step.price_below else f">= {step.price_above!r}"
        yield f"    if book.market_id == {step.market_id!r} and {number} not in self.sent:"
        yield f"        price = book.of({step.outcome!r}).{'ask' if step.side == 'buy' else 'bid'}"
        yield f"        if price is not None and price {level}:"
        yield f"            self.send_{number}()"
    if phrases:
        yield from ("", "def on_phrase(self, phrase):")
        yield from ("    if phrase.market_id or not phrase.met:", "        return")
    for number, step in numbered:
        if step.phrase:
            yield f"    if phrase.phrase == {step.phrase!r} and {number} not in self.sent:"
            yield f"        self.send_{number}()"
    for number, step in numbered:
        yield from ("", f"def send_{number}(self):", f"    self.sent.add({number})")
        yield from (
            f"    self.{'buy' if step.side == 'buy' else 'sell'}(",
            f"        {step.market_id!r},",
        )
        for name in ("outcome", "size", "price", "time_in_force"):
            yield f"        {name}={getattr(step, name)!r},"
        yield "    )"
