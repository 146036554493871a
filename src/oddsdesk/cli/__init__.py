"""The `oddsdesk` command."""
