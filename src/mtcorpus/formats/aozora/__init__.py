"""Aozora Bunko's text and HTML formats."""
