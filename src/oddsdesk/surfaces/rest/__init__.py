"""The REST API, derived from the table of operations."""
