"""Tokenisation, stemming, part-of-speech tagging and n-gram counting on integer-encoded texts."""
