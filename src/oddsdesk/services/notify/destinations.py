"""Defines where a message can be sent. Each `send` raises a refusal if it fails."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from oddsdesk.model.messages import Message
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, SECOND
from oddsdesk.outlets import journal, telegram, webhook
from oddsdesk.proof.canonical import read_object
from oddsdesk.services.context import Context

_LONGEST_PAUSE = DAY


@dataclass(frozen=True)
class Webhook:
    """An address that takes signed messages. Errors call it by its label, never its address."""

    label: str
    url: str
    secret: SecretStr | None

    def send(self, context: Context, message: Message) -> None:
        if self.secret is None:
            raise Refusal("not_configured", "The webhook has no address or no secret here.")
        context.settings.require_reachable(self.label, self.url)
        secret = self.secret.get_secret_value()
        webhook.send(context.http, self.label, self.url, secret, message, context.clock())


@dataclass(frozen=True)
class JournalFile:
    """A JSON Lines file that gets each message once."""

    path: Path

    def send(self, context: Context, message: Message) -> None:
        journal.append_once(self.path, message)


@dataclass(frozen=True)
class TelegramChat:
    """A chat that gets each message as the plain text that `wording` makes from its body."""

    chat_id: int
    wording: Callable[[dict[str, Any]], str]

    def send(self, context: Context, message: Message) -> None:
        if (bot := bot_of(context)) is None:
            raise Refusal("not_configured", "No Telegram token is set here.")
        text = telegram.shortened(self.wording(read_object(message.body)))
        bot.send(self.chat_id, telegram.ChatText(text, quoted="", buttons={}))


Destination = Webhook | JournalFile | TelegramChat


def bot_of(context: Context) -> telegram.Bot | None:
    settings = context.settings
    if settings.telegram_token is None:
        return None
    settings.require_reachable(telegram.NAME, settings.telegram_url)
    token = settings.telegram_token.get_secret_value()
    return telegram.Bot(context.http, settings.telegram_url, token, _TelegramPauses(context))


@dataclass(frozen=True)
class _TelegramPauses:
    """Keeps each pause as a lease, so that it binds every process and every waiting message."""

    context: Context

    def is_paused(self, method: str) -> bool:
        with self.context.store.read() as db:
            return db.leases.is_held(f"telegram pause of {method}", self.context.clock())

    def pause(self, method: str, seconds: int) -> None:
        now, lasts = self.context.clock(), min(max(seconds, 0) * SECOND, _LONGEST_PAUSE)
        with self.context.store.write() as db:
            db.leases.take(f"telegram pause of {method}", telegram.NAME, now, now + lasts)
