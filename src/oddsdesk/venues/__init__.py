"""The prediction venues: one folder for each, behind the interface in `base`."""
