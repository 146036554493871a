"""Provides the databases and the object store that the rest of the store uses."""
