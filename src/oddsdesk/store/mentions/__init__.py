"""Stores transcripts, mention markets and detections."""
