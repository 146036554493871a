"""Implements the HTTP server and the guard in front of its routes."""
