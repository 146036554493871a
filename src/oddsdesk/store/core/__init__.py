"""The databases and the object store, which every subject uses."""
