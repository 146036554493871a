"""Messages that wait to be delivered."""
