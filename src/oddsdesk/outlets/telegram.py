"""Calls the four methods of Telegram's Bot API that the desk uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import msgspec

from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

NAME = "Telegram"

T = TypeVar("T")


class _Reply(msgspec.Struct, Generic[T]):
    ok: bool
    result: T | None = None
    description: str = ""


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


@dataclass(frozen=True)
class Bot:
    http: "Http"
    base_url: str
    token: str = field(repr=False)

    def send(self, chat_id: int, text: ChatText) -> int:
        """Send a message and return its id."""
        return self._call("sendMessage", _Message, chat_id=chat_id, **_content(text)).message_id

    def edit(self, chat_id: int, message_id: int, text: ChatText) -> None:
        self._call(
            "editMessageText", object, chat_id=chat_id, message_id=message_id, **_content(text)
        )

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

    def _call(self, method: str, result: type[T], **parameters: Any) -> T:
        url = f"{self.base_url}/bot{self.token}/{method}"
        response = self.http.post_json(
            NAME, url, msgspec.json.encode(parameters), secrets=[self.token]
        )
        try:
            reply: _Reply[T] = msgspec.json.decode(response.body, type=_Reply[result])  # type: ignore[valid-type]
        except msgspec.DecodeError:
            reply = _Reply(ok=False)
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
