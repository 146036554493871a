"""The desk in a browser: pages rendered on the server from the same operations."""
