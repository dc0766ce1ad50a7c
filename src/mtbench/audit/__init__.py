"""Detect whether a translation with a known source was derived from an engine's output."""
