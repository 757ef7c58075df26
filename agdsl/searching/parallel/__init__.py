"""Scoring and breeding in other processes."""
