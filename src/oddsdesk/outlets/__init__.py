"""Sends data out: messages, exported tables, payments and MCP clients' configuration."""
