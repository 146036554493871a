"""Serves mention markets: transcripts, counts, base rates and the log of detections."""
