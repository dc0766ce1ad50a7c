"""Tell a method with outside data which sentences belong to the corpus under test."""

from mtbench.corpus import Corpus
from mtbench.evaluation.cross_validation import clone_method
from mtbench.methods.base import Method


def exclude_corpus(method: Method, corpus: Corpus) -> Method:
    """Return `method`, or a clone with its parameters `excluded_sources` and `excluded_translations` set.

    Each is a frozenset of the lines of `corpus`, in all folds and without labels. Parameters of nested
    estimators are set too.
    """
    values = {}
    for path in method.get_params() if hasattr(method, "get_params") else ():
        name = path.rpartition("__")[2]
        if name == "excluded_sources":
            values[path] = frozenset(filter(None, corpus.source_lines.texts))
        elif name == "excluded_translations":
            columns = map(corpus.get_translations, corpus.engines)
            values[path] = frozenset(text for column in columns for text in column if text)
    if values:
        method = clone_method(method)
        method.set_params(**values)
    return method
