"""Each prediction venue has a folder here, behind the interface in `base`."""
