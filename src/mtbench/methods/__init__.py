"""Methods by name. Each entry is called as `factory(name, lang)` and returns an unfitted estimator."""

from mtbench.methods.base import Method
from mtcorpus.common.registry import Registry

METHODS = Registry(
    "method",
    "mtbench.methods",
    {
        "chance": "mtbench.methods.baselines:make_baseline",
        **{
            f"{tokens}-{classifier}": "mtbench.methods.ngrams:make_ngram_classifier"
            for tokens in ("word", "pos", "word-pos")
            for classifier in ("nb", "rf")
        },
        **{
            f"{features}-{classifier}": "mtbench.methods.stylometry:make"
            for features in ("translation-set", "topic", "nine-features", "writeprints")
            for classifier in ("nb", "rf", "svm")
        },
        "delta": "mtbench.methods.baselines:make_baseline",
        "char-svm": "mtbench.methods.baselines:make_baseline",
        "fingerprint": "mtbench.methods.fingerprint:make_fingerprint",
        "fingerprint-pooled": "mtbench.methods.fingerprint:make_pooled_fingerprint",
        "transformer": "mtbench.methods.transformer:make",
        "transformer+fingerprint": "mtbench.methods.transformer:make",
    },
)


def make_method(name: str, lang: str = "en") -> Method:
    """Create a method by name.

    Args:
        name: A built-in method, or an entry point in the group `mtbench.methods`.
        lang: The language code of the texts.

    Returns:
        An unfitted scikit-learn estimator over texts with one sentence per line.

    Raises:
        UserError: If `name` is unknown.
    """
    method: Method = METHODS.load_entry(name)(name, lang)
    return method
