"""Adapters for HTTP translation APIs, one module per service."""
