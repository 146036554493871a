"""Works out who is calling, what they may read, and what they pay."""
