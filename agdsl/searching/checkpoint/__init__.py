"""Saving a search, and resuming it."""
