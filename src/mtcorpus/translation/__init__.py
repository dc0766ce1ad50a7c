"""Scheduling of translation requests, and the store of their results."""
