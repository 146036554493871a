"""Hashes and signs records, with no I/O, so that someone else can check they are unaltered."""
