"""Evaluation: splits and tracks define train/test rounds, whose predictions are scored and ranked."""
