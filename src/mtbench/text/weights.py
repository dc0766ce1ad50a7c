"""The file format of tagger weights, and the selection of weights for a language."""

import hashlib
import json
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mtbench.text.sequences import Array
from mtbench.text.tagger import Tagger
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import get_data_directory, write_atomically

FORMAT_VERSION = 1
_BUNDLED_ENGLISH_PATH = Path(__file__).parent / "data" / "en.tagger"


def get_installed_path(lang: str) -> Path:
    return get_data_directory() / "taggers" / f"{lang}.tagger"


def find_default_weights(lang: str) -> Path | None:
    """Return the path of the bundled English weights, or of those installed for `lang`, or None."""
    path = _BUNDLED_ENGLISH_PATH if lang == "en" else get_installed_path(lang)
    return path if path.is_file() else None


def load_tagger(lang: str, tagger: str = "") -> tuple[Tagger, str]:
    """Return a tagger and an identifier of its weights. `tagger` is a path, `"nltk"`, or `""` (default)."""
    if tagger == "nltk":
        if lang != "en":
            raise UserError(f"tagger='nltk' supports only English, got lang '{lang}'. Remove the setting.")
        return _load_nltk_tagger(), "nltk"
    path = Path(tagger) if tagger else find_default_weights(lang)
    if path is None:
        raise UserError(
            f"There is no part-of-speech tagger for '{lang}'. Get a treebank's training file from "
            f"https://universaldependencies.org and run: mtbench train-tagger FILE.conllu --lang {lang}"
        )
    if not path.is_file():
        raise UserError(f"There is no tagger '{path}'. Use nltk or a file from mtbench train-tagger.")
    return _load_tagger_file(path, lang, path.stat().st_mtime_ns)


def _extract_weights(perceptron: Any) -> tuple[list[str], list[str], Array]:
    """Return the tags, features and dense weights of an `nltk.tag.PerceptronTagger`."""
    columns = {tag: column for column, tag in enumerate(sorted(perceptron.classes))}
    features = sorted(feature for feature, row in perceptron.model.weights.items() if row)
    weights = np.zeros((len(features) + 1, len(columns)))
    for row, feature in enumerate(features):
        for tag, weight in perceptron.model.weights[feature].items():
            weights[row, columns[tag]] = weight
    return list(columns), features, weights


def save_weights(perceptron: Any, lang: str, path: Path) -> None:
    """Write the weights to `path` as integer thousandths. This is lossless: NLTK rounds to 3 decimals."""
    tags, features, weights = _extract_weights(perceptron)
    header = {
        "format": FORMAT_VERSION,
        "lang": lang,
        "tags": tags,
        "features": features,
        "lexicon": perceptron.tagdict,
    }
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(
            file,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            used=np.packbits(weights[:-1] != 0),
            thousandths=np.rint(1000 * weights[weights != 0]).astype(np.int32),
        )


@cache
def _load_tagger_file(path: Path, lang: str, _mtime_ns: int) -> tuple[Tagger, str]:
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] > FORMAT_VERSION:
                raise UserError(f"The tagger '{path}' comes from a newer release. Upgrade mtcorpus.")
            if header["lang"] != lang:
                raise UserError(
                    f"The tagger '{path}' is for '{header['lang']}', not '{lang}'. Use another file."
                )
            weights = np.zeros((len(header["features"]) + 1, len(header["tags"])))
            is_nonzero = np.unpackbits(arrays["used"], count=weights.size).view(bool)
            weights.ravel()[is_nonzero] = arrays["thousandths"] / 1000
            digest = hashlib.sha256(arrays["header"].tobytes() + arrays["thousandths"].tobytes()).hexdigest()
        return Tagger(header["tags"], header["features"], weights, header["lexicon"]), f"{lang}-{digest[:8]}"
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"'{path}' is damaged or is not a tagger. Recreate it with: mtbench train-tagger"
        ) from error


@cache
def _load_nltk_tagger() -> Tagger:
    from nltk.tag import PerceptronTagger

    try:
        perceptron = PerceptronTagger()
    except LookupError as error:
        raise UserError(
            "NLTK finds no tagger weights. Point NLTK_DATA at them, "
            "or run: python -m nltk.downloader averaged_perceptron_tagger_eng"
        ) from error
    return Tagger(*_extract_weights(perceptron), perceptron.tagdict)
