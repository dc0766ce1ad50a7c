"""Align translations that are not line-aligned with their source."""
