"""Transcripts, mention markets and detections."""
