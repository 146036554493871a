"""Limits how fast each caller may make requests."""

from collections import OrderedDict

_CALLERS_REMEMBERED = 50_000


class Allowances:
    """Keeps a token bucket for each caller, which holds one minute's requests."""

    def __init__(self) -> None:
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def take(self, caller: str, per_minute: int, now: float) -> float:
        """Take a token and return 0, or return the seconds until one is available."""
        full_at = max(self._full_at.get(caller, now), now) + 60 / per_minute
        if (wait := full_at - now - 60) > 1e-6:
            return wait
        self._full_at[caller] = full_at
        self._full_at.move_to_end(caller)
        if len(self._full_at) > _CALLERS_REMEMBERED:
            self._full_at.popitem(last=False)
        return 0
