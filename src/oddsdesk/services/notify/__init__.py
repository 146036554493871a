"""Delivers messages about any subject to webhooks, journals and Telegram chats."""
