"""Serves the REST API, which is derived from the table of operations."""
