"""Transcripts: labelled text, captions, JSON Lines, manifests of them, and audio."""
