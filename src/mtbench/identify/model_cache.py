"""Resolves the MODEL argument: a model file, or a corpus whose model is trained once and cached."""

import hashlib
from pathlib import Path

from mtbench.identify.model import Model, load_model
from mtbench.identify.open_set import PARAMETERS_PATH
from mtbench.identify.storage import is_model_file
from mtcorpus.common.code_hash import hash_installed_packages, hash_source_code
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MANIFEST_FILENAME, get_cache_directory, lock_path
from mtcorpus.formats.registry import DOCUMENT_SUFFIXES


def load_or_train_model(source: str | Path) -> Model:
    """Load a model file, or the cached engine model of a corpus, which is trained on first use.

    Args:
        source: A model file, or anything that `load_corpus` accepts. A change of the corpus, of this package
            or of its dependencies invalidates the cached model.

    Returns:
        The model.

    Raises:
        UserError: If `source` is a text or a directory of texts, or is neither a model nor a corpus.
    """
    check_model_source(source)
    if _is_model(Path(source)):
        return load_model(source)
    from mtbench.corpus import load_corpus
    from mtbench.identify.training import describe_corpus, train

    corpus = load_corpus(source)
    code_hashes = hash_source_code("mtbench", "mtcorpus"), hash_installed_packages()
    key = ascii((describe_corpus(corpus, "engine"), code_hashes)).encode() + PARAMETERS_PATH.read_bytes()
    model_path = get_cache_directory() / "identify" / f"{hashlib.sha256(key).hexdigest()[:32]}.model"
    with lock_path(model_path):
        try:
            return load_model(model_path)
        except UserError:  # Missing or damaged.
            model_path.unlink(missing_ok=True)
        print_note(f"Training a model on {corpus.name}. Later runs reuse it.")
        return train(corpus, model_path)


def check_model_source(source: str | Path) -> None:
    """Raise `UserError` if `source` is a text or a directory of texts, given in place of a model."""
    if not _is_model(Path(source)) and _is_text(Path(source)):
        raise UserError(
            f"The model is missing: {source} is not a model or a corpus. Give one before the text, as in "
            f"`mtbench identify wmt23-ja-en {source}`, or make one with `mtbench train CORPUS --out MODEL`."
        )


def _is_model(path: Path) -> bool:
    return path.suffix == ".model" or is_model_file(path)


def _is_text(path: Path) -> bool:
    if path.is_dir():
        return not any((path / name).is_file() for name in (MANIFEST_FILENAME, "recipe.toml"))
    is_named_as_text = str(path) == "-" or path.suffix.lower() in DOCUMENT_SUFFIXES
    return is_named_as_text or (path.is_file() and path.suffix != ".toml")
