"""Parses odds feeds and transcripts, with one folder for each feed."""
