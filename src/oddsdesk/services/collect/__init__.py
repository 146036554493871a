"""Fetches live odds within a credit budget."""
