"""Fetching live odds within a credit budget."""
