"""Registers the desk's server in the configuration files of MCP clients."""
