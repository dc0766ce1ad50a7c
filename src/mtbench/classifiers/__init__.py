"""Classifiers over feature matrices."""
