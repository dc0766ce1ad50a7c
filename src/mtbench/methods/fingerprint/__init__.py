"""`fingerprint`: one linear model over four views of a text, calibrated for each length of text."""

from mtbench.methods.base import Method


def make_fingerprint(name: str, lang: str) -> Method:
    # Imported lazily: scikit-learn is slow to import, and saved models do not need it.
    from mtbench.methods.fingerprint.estimator import Fingerprint

    return Fingerprint(lang)


def make_pooled_fingerprint(name: str, lang: str) -> Method:
    from mtbench.methods.fingerprint.pooled import PooledFingerprint

    return PooledFingerprint(lang)
