"""Pushes mentions and price moves to subscribed clients."""
