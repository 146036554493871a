"""A stand-in for Telegram's Bot API."""

import json

from tests.support.loopback import Reply, StandIn

TOKEN = "123456:made-up_bot-token-0123456789"


def failure(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return Reply(body | ({"parameters": parameters} if parameters else {}), status)


def flooded(seconds):
    return failure(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


class Telegram(StandIn):
    def __init__(self):
        super().__init__()
        self.messages, self.answers, self.updates = [], [], []
        self.upgraded = {}
        """The groups that became supergroups, each with its new id."""
        self._callbacks = 0

    def press(self, label, user_id, card=None, **forged):
        card = card or self.messages[-1]
        buttons = {
            b["text"]: b["callback_data"] for b in card["reply_markup"]["inline_keyboard"][0]
        }
        message = {"message_id": card["message_id"], "chat": {"id": card["chat_id"]}}
        with self.changed:
            self._callbacks += 1
            query = {"id": str(self._callbacks), "from": {"id": user_id}, "message": message}
            query |= {"data": buttons[label], **forged}
            self.updates.append({"update_id": self._callbacks, "callback_query": query})
            self.changed.notify_all()

    def reply(self, request):
        _, bot, method = request.path.split("/")
        if bot != f"bot{TOKEN}":
            return failure(401, f"Unauthorized: {bot}")
        given = json.loads(request.body)
        if new_id := self.upgraded.get(given.get("chat_id")):
            why = "Bad Request: group chat was upgraded to a supergroup chat"
            return failure(400, why, migrate_to_chat_id=new_id)
        buttons = [
            b for row in given.get("reply_markup", {}).get("inline_keyboard", ()) for b in row
        ]
        if any(not 1 <= len(button["callback_data"].encode()) <= 64 for button in buttons):
            return failure(400, "Bad Request: BUTTON_DATA_INVALID")
        if len(given.get("text", "")) > (200 if method == "answerCallbackQuery" else 4096):
            return failure(400, "Bad Request: message is too long")
        return Reply({"ok": True, "result": self._result(method, given)})

    def _result(self, method, given):
        match method:
            case "sendMessage":
                self.messages.append(given | {"message_id": len(self.messages) + 1})
                return {"message_id": len(self.messages), "chat": {"id": given["chat_id"]}}
            case "editMessageText":
                self.messages[given["message_id"] - 1] = given
            case "answerCallbackQuery":
                self.answers.append(given["text"])
            case "getUpdates":
                self.updates = [u for u in self.updates if u["update_id"] >= given.get("offset", 0)]
                self.changed.wait_for(lambda: self.updates, given["timeout"])
                return self.updates
        return True
