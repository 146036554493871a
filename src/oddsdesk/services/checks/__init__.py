"""`oddsdesk doctor --venues` checks what the clients assume against the real services."""
