"""Defines the arguments, answers and pages that all services use."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any, Generic, NamedTuple, Self, TypeVar

import msgspec
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from oddsdesk.feeds.formats.limits import MAX_NESTING
from oddsdesk.model.quotes import Evidence
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.setting_types import split_names
from oddsdesk.model.settings import faults_of
from oddsdesk.model.time import Instant
from oddsdesk.services.times import Time as Time
from oddsdesk.services.times import TimeOrigin

TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"
DEFAULT_LIMIT = 10
MAX_LIMIT = 100
DEFAULT_PAGE_BYTES = 5500
"""A default page's rows leave room under 10 KB for `missing`, `evidence` and more odds formats."""

T = TypeVar("T")

Progress = Callable[[int, int], None]
"""A progress callback receives how much of a long job is done, and the total."""


def lowered(value: object) -> object:
    return value.strip().lower().replace("-", "_") if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=300)]
Names = Annotated[list[Text], BeforeValidator(split_names), Field(max_length=100)]
AnyCase = BeforeValidator(lowered)


def _texts_in(value: object) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def is_too_deep(value: object, levels: int = MAX_NESTING) -> bool:
    """Whether lists and objects are nested so deep that even printing the value may fail."""
    if not isinstance(value, list | tuple | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_too_deep(item, levels - 1) for item in items)


def as_objects(value: Any) -> Any:
    """Parse a list of objects, which a command line and some hosts send as JSON text."""
    try:
        items = msgspec.json.decode(value) if isinstance(value, str) else value
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    if is_too_deep(items):
        raise ValueError(TOO_DEEP)
    items = [items] if isinstance(items, dict) else items
    if isinstance(items, list) and not all(isinstance(item, dict) for item in items):
        raise ValueError("must be a list of objects")
    return items


class Arguments(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _as_hosts_send_them(cls, given: Any) -> Any:
        """Drop the null or "" that hosts send for unused arguments, and refuse malformed values."""
        for name, value in given.items():
            known = cls.model_fields.get(name)
            if known and isinstance(value, bool) and known.annotation is not bool:
                raise ValueError(f"{name} cannot be true or false")
            if known and is_too_deep(value):
                raise ValueError(f"{name} {TOO_DEEP}")
            if known and any("\0" in text for text in _texts_in(value)):
                raise ValueError(f"{name} cannot hold a NUL character")
        return {name: value for name, value in given.items() if value not in (None, "")}

    @classmethod
    def of(cls, given: Mapping[str, object], origin: TimeOrigin | None = None) -> Self:
        """Validate the arguments. With no `origin`, relative times use the real clock and UTC."""
        try:
            return cls.model_validate(dict(given), context=origin or TimeOrigin())
        except ValidationError as error:
            faults, valid = faults_of(error), ", ".join(cls.model_fields)
            message = f"Bad arguments ({faults[:500]}). The arguments are: {valid}."
            raise Refusal("invalid_argument", message) from None


class Read(Arguments):
    verbose: bool = False


class Paged(Read):
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)
    cursor: Text | None = None
    _relative_to: Instant | None = PrivateAttr(None)

    @classmethod
    def of(cls, given: Mapping[str, object], origin: TimeOrigin | None = None) -> Self:
        """Validate the arguments. On a later page, `-1h` means what it did on the first."""
        origin = origin or TimeOrigin()
        if cursor := _decoded(given.get("cursor")):
            origin.now = cursor.relative_to
        arguments = super().of(given, origin)
        arguments._relative_to = origin.now
        return arguments


@dataclass
class Answer(Generic[T]):
    data: T
    as_of: Instant
    missing: Sequence[Missing] = ()
    evidence: Iterable[Evidence] = ()
    meta: Mapping[str, object] = field(default_factory=dict)
    page: dict[str, str] | None = None


class Item(NamedTuple, Generic[T]):
    """One row of a list. Its `mark` lets the next page begin near it instead of at the start."""

    row: T
    evidence: Sequence[Evidence] = ()
    mark: int | None = None


class _Cursor(msgspec.Struct, array_like=True, omit_defaults=True):
    query: str
    now: Annotated[int, msgspec.Meta(ge=0)]
    offset: Annotated[int, msgspec.Meta(ge=0, le=2**30)]
    mark: Annotated[int, msgspec.Meta(ge=-(2**50), le=2**50)] | None
    relative_to: Annotated[int, msgspec.Meta(ge=0, le=2**50)] | None = None


def _decoded(text: object) -> _Cursor | None:
    if not isinstance(text, str):
        return None
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(text), type=_Cursor)
    except ValueError:
        return None


class Pager:
    """Pages a list. Later pages keep the first one's moment, so new prices cannot shift rows."""

    def __init__(self, arguments: Paged, now: Instant) -> None:
        query = arguments.model_dump_json(exclude={"limit", "cursor", "verbose"})
        self._query = hashlib.sha256(f"{type(arguments).__name__}{query}".encode()).hexdigest()[:8]
        self._relative_to = arguments._relative_to
        self._is_default = "limit" not in arguments.model_fields_set
        cursor = self._decode(arguments.cursor) if arguments.cursor else _Cursor("", now, 0, None)
        self.limit, self.now = arguments.limit, min(cursor.now, now)
        self.offset, self.mark = cursor.offset, cursor.mark

    def answer(
        self,
        items: Iterable[Item[T]],
        as_of: Instant,
        missing: Sequence[Missing] = (),
        meta: Mapping[str, object] | None = None,
        *,
        already_offset: bool = False,
    ) -> Answer[list[T]]:
        """Return a page of `items`, which begin at `mark`, or at `offset` if `already_offset`."""
        rows: list[T] = []
        evidence: list[Evidence] = []
        page, size, offset, mark = {}, 0, self.offset, self.mark
        for item in islice(items, 0 if already_offset else self.offset, None):
            if item.mark != mark:
                offset, mark = 0, item.mark
            size += len(msgspec.json.encode(item.row)) if self._is_default else 0
            if len(rows) == self.limit or (rows and size > DEFAULT_PAGE_BYTES):
                page["next_cursor"] = self.cursor_at(offset, mark)
                break
            rows.append(item.row)
            evidence += item.evidence
            offset += 1
        return Answer(rows, as_of, missing, evidence, meta or {}, page)

    def cursor_at(self, offset: int, mark: int | None) -> str:
        cursor = _Cursor(self._query, self.now, offset, mark, self._relative_to)
        return base64.urlsafe_b64encode(msgspec.json.encode(cursor)).decode()

    def _decode(self, text: str) -> _Cursor:
        cursor = _decoded(text)
        if cursor is None or cursor.query != self._query:
            raise Refusal(
                "invalid_argument",
                "This cursor is not from this query. Repeat the other arguments unchanged, with "
                "the same profile, or leave the cursor out to begin again.",
            )
        return cursor
