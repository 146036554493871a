"""Which games are one game, and which contracts ask one question. Pure, and without a model."""
