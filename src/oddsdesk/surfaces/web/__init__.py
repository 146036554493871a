"""Serves the desk in a browser, as pages rendered on the server from the same operations."""
