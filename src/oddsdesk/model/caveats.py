"""Defines the warnings that come with an answer."""

from typing_extensions import TypedDict


class Caveat(TypedDict):
    """A program acts on `code`, and a person reads `text`."""

    code: str
    text: str
