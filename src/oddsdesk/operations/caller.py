"""Who is making a call, and what a surface needs of whatever answers it."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.operation import Operation


class Caller(NamedTuple):
    key: Key | Refusal | None = None
    """The key on this very request, or why it was not accepted."""
    payment: Any = None
    """An x402 payment, as it was sent."""
    base_url: str = ""
    progress: Callable[[int, int], None] | None = None


NOBODY = Caller()


class Runner(Protocol):
    """This desk's pipeline, or a remote desk's."""

    def listed(self) -> dict[str, Operation]: ...

    def per_call_usd(self, operation: Operation) -> Decimal | None: ...

    def admit(self, caller: Caller) -> None:
        """Raises where a key is needed and this caller has none that works."""

    def suggest(self, argument: str, typed: str, caller: Caller) -> list[str]:
        """Values for an argument of a prompt or a resource. It costs nothing."""

    def call(self, name: str, arguments: Mapping[str, object], caller: Caller = NOBODY) -> Envelope:
        """Never raises: whatever happens comes back as an envelope."""
