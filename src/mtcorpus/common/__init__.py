"""Errors, paths, downloads, console output and the plugin registry, for both packages."""
