"""Reads bet histories: the exports of trackers, and plain spreadsheets."""
