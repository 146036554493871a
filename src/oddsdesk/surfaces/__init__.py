"""The ways in. They translate and render, and hold no rules."""
