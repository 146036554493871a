"""Keys, usage, payments, logins and downloads."""
