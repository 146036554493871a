"""Defines by pure rules what a phrase is, who said it, and how a venue counts it."""
