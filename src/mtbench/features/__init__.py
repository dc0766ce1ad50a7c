"""Vectorisers: from texts to feature matrices."""
