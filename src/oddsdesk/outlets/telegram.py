"""Calls the four methods of Telegram's Bot API that the desk uses."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

NAME = "Telegram"

T = TypeVar("T")

log = logging.getLogger(__name__)


class _Advice(msgspec.Struct):
    retry_after: int | None = None
    migrate_to_chat_id: int | None = None


class _Reply(msgspec.Struct, Generic[T]):
    ok: bool
    result: T | None = None
    description: str = ""
    parameters: _Advice | None = None


class _Identified(msgspec.Struct):
    id: int


class _Message(msgspec.Struct):
    message_id: int
    chat: _Identified


class ButtonCallback(msgspec.Struct):
    """A tap on a message's button. `data` comes from the user's client, which can forge it."""

    id: str
    user: _Identified = msgspec.field(name="from")
    message: _Message | None = None
    data: str = ""


class Update(msgspec.Struct):
    update_id: int
    callback_query: ButtonCallback | None = None


class ChatText(NamedTuple):
    plain: str
    quoted: str
    buttons: Mapping[str, str]
    """Each button's callback data, by its label."""


class SentMessage(NamedTuple):
    chat_id: int
    """The chat that has it, which is not the one named if that group has become a supergroup."""
    message_id: int


class Pauses(Protocol):
    """Remembers the pauses that Telegram asks for, each for one method of its API."""

    def is_paused(self, method: str) -> bool: ...
    def pause(self, method: str, seconds: int) -> None: ...


class _ChatMoved(Refusal):
    def __init__(self, new_id: int) -> None:
        super().__init__("upstream_unavailable", f"The {NAME} chat has moved to the id {new_id}.")
        self.new_id = new_id


@dataclass(frozen=True)
class Bot:
    http: "Http"
    base_url: str
    token: str = field(repr=False)
    pauses: Pauses

    def send(self, chat_id: int, text: ChatText) -> SentMessage:
        """Send a message, following a group that has become a supergroup under a new id."""
        try:
            return self._send(chat_id, text)
        except _ChatMoved as moved:
            log.warning("%s Use that in place of %d.", moved.message, chat_id)
            return self._send(moved.new_id, text)

    def edit(self, sent: SentMessage, text: ChatText) -> SentMessage:
        """Replace a message's text. If its group has moved, send a new message there."""
        try:
            self._call("editMessageText", object, **sent._asdict(), **_content(text))
        except _ChatMoved as moved:
            return self._send(moved.new_id, text)
        return sent

    def updates(self, offset: int | None, wait_seconds: int) -> list[Update]:
        """Wait for updates, confirming those before `offset` so that no later poller gets them."""
        since = {} if offset is None else {"offset": offset}
        return self._call(
            "getUpdates",
            list[Update],
            timeout=wait_seconds,
            allowed_updates=["callback_query"],
            **since,
        )

    def answer(self, callback: ButtonCallback, text: str) -> None:
        """Acknowledge a callback, which stops the button from spinning."""
        self._call("answerCallbackQuery", object, callback_query_id=callback.id, text=text[:200])

    def _send(self, chat_id: int, text: ChatText) -> SentMessage:
        sent = self._call("sendMessage", _Message, chat_id=chat_id, **_content(text))
        return SentMessage(chat_id, sent.message_id)

    def _call(self, method: str, result: type[T], **parameters: Any) -> T:
        if self.pauses.is_paused(method):
            raise Refusal("rate_limited", f"{NAME} asked for a pause in calls to {method}.")
        url = f"{self.base_url}/bot{self.token}/{method}"
        response = self.http.post_json(
            NAME, url, msgspec.json.encode(parameters), secrets=[self.token]
        )
        try:
            reply: _Reply[T] = msgspec.json.decode(response.body, type=_Reply[result])  # type: ignore[valid-type]
        except msgspec.DecodeError:
            reply = _Reply(ok=False)
        advice = reply.parameters or _Advice()
        if advice.migrate_to_chat_id:
            raise _ChatMoved(advice.migrate_to_chat_id)
        if advice.retry_after:
            self.pauses.pause(method, advice.retry_after)
        if not reply.ok or reply.result is None:
            raise Refusal(
                "invalid_argument" if response.status == 400 else "upstream_unavailable",
                f"{NAME} answered {response.status} to {method}. {reply.description[:200]}".strip(),
            )
        return reply.result


def _content(text: ChatText) -> dict[str, Any]:
    """Build a message with no markup, and with the quoted text in a block that has no links."""
    block = {"type": "pre", "offset": _length(text.plain) + 1, "length": _length(text.quoted)}
    row = [{"text": label, "callback_data": data} for label, data in text.buttons.items()]
    return {
        "text": f"{text.plain}\n{text.quoted}".rstrip(),
        "entities": [block] if text.quoted else [],
        "link_preview_options": {"is_disabled": True},
        "reply_markup": {"inline_keyboard": [row] if row else []},
    }


def shortened(text: str) -> str:
    """Cut the text to Telegram's limit of 4,096 UTF-16 code units, between characters."""
    return text.encode("utf-16-le")[: 2 * 4096].decode("utf-16-le", errors="ignore")


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # Telegram counts UTF-16 code units.
