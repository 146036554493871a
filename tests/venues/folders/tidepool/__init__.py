"""Tidepool, a made-up venue. It has no key and no stream, and states its prices in cents."""
