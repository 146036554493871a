"""Pure: building a tape, replaying it to a strategy, and what its orders come to."""
