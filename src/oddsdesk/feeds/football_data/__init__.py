"""Reads saved football-data.co.uk files. Its terms allow no downloader, so there is no client."""
