"""Taking files and responses into the store."""
