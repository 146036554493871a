"""Sets a strategy's parameters, which are the plain values among its class's attributes."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from oddsdesk.model.refusal import Refusal
from oddsdesk.replay.strategy import Strategy

_PLAIN = (bool, int, float, str)


def read_parameters(strategy: type[Strategy], given: Mapping[str, str]) -> dict[str, object]:
    """Return each value as its default's type. A whole default also takes a fraction."""
    attributes = ((name, getattr(strategy, name)) for name in dir(strategy) if name[0] != "_")
    defaults = {name: value for name, value in attributes if type(value) in _PLAIN}
    values = {}
    for name, text in given.items():
        if name not in defaults:
            raise Refusal(
                "invalid_argument",
                f"{strategy.__name__} has no parameter {name[:60]}. A parameter is a class "
                "attribute that is a number, a flag or text.",
                alternatives=[{"name": key, "default": value} for key, value in defaults.items()],
            )
        kind = type(defaults[name])
        try:
            values[name] = TypeAdapter(
                float if kind is int and "." in text else kind
            ).validate_python(text)
        except ValidationError:
            message = f"{name} must be like its default, {defaults[name]!r}."
            raise Refusal("invalid_argument", message) from None
    return values


def with_parameters(strategy: type[Strategy], values: Mapping[str, object]) -> type[Strategy]:
    return type(strategy.__name__, (strategy,), dict(values)) if values else strategy
