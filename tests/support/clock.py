from datetime import UTC, datetime, timedelta

START = datetime(2025, 3, 9, 18, tzinfo=UTC)
"""When the made-up game begins. The time of every test is counted from it."""


def at(minutes=0, *, seconds=0):
    """The RFC 3339 time this long after the start; before it, if negative."""
    return (START + timedelta(minutes=minutes, seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


class Clock:
    """Stands still, at first half an hour before the start."""

    def __init__(self, time=None):
        self.set(time or at(-30))

    def set(self, time):
        self.now = round(datetime.fromisoformat(time).timestamp() * 1000)

    def __call__(self):
        return self.now


def from_now(minutes):
    """For tests of real processes, which read the real clock."""
    return f"{datetime.now(UTC) + timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"
