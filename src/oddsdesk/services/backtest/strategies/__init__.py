"""Strategy files: replaying them, running them forward, and the opt-in tools that do so."""
