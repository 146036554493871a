"""The gate lets an agent propose a boost that only a person can approve."""
