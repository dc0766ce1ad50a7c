"""Reproductions of published studies on any corpus."""
