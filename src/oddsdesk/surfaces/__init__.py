"""Serves the operations over MCP, REST, the web and Python. A surface holds no rules."""
