"""Implements the `oddsdesk` command."""
