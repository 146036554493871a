"""Stores keys, usage, payments, logins and downloads."""
