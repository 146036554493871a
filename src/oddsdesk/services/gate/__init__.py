"""The gate: an agent proposes a boost, and only a person can let it through."""
