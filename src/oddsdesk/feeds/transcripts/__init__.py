"""Reads transcripts from labelled text, captions, JSON Lines, manifests and audio."""
