"""Train a tagger from a CoNLL-U treebank with NLTK's averaged perceptron."""

import gzip
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nltk.tag import PerceptronTagger

from mtbench.text.segmenters import SEGMENTERS
from mtbench.text.tokenisers import get_tokeniser
from mtbench.text.weights import get_installed_path, save_weights
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.text.languages import get_base_language, standardise_tag

TaggedSentence = list[tuple[str, str]]

_FORM, _UPOS, _XPOS, _MISC = 1, 3, 4, 9
# A larger tag set encodes morphology, which would make POS n-grams as sparse as word n-grams.
_MAX_XPOS_TAGS = 100
_NLTK_TAG_NAMES = {"-LRB-": "(", "-RRB-": ")"}


@dataclass(frozen=True)
class TrainedTagger:
    """The result of `train_tagger`: the weights file, tag set size and training sentence count."""

    path: Path
    tags: int
    sentences: int
    #: Token accuracy on the test treebank, or None without a test treebank.
    accuracy: float | None


def train_tagger(
    treebank: str | Path, lang: str, out: str | Path | None = None, test: str | Path | None = None
) -> TrainedTagger:
    """Train a part-of-speech tagger and save its weights.

    Args:
        treebank: Training treebank, a `.conllu` or `.conllu.gz` file.
        lang: Language tag of the treebank.
        out: Path of the weights file. If None, the tagger is installed as the user's default for `lang`.
        test: Treebank on which to measure accuracy.

    Returns:
        The path of the weights file, with training statistics.

    Raises:
        UserError: If a treebank is invalid, if `lang` is Japanese or Chinese, or if `lang` is English
            and `out` is None.
    """
    lang = get_base_language(standardise_tag(lang))
    if lang in SEGMENTERS:
        raise UserError(f"lang '{lang}' needs no training: its segmenter provides part-of-speech tags.")
    if lang == "en" and not out:
        raise UserError(
            "lang 'en' has a bundled tagger. Pass --out FILE, and use the file with --set tagger=FILE."
        )
    sentences = _read_treebank(Path(treebank))
    xpos_tags = {row[_XPOS] for rows in sentences for row in rows if row[0].isdigit()}
    column = _XPOS if len(xpos_tags) <= _MAX_XPOS_TAGS and xpos_tags != {"_"} else _UPOS
    train_sentences = [_retokenise_sentence(rows, column, lang) for rows in sentences]
    test_rows = _read_treebank(Path(test)) if test else []
    test_sentences = [_retokenise_sentence(rows, column, lang) for rows in test_rows]
    if len({tag for sentence in train_sentences for _, tag in sentence}) < 2:
        raise UserError(f"Treebank '{treebank}' has fewer than 2 tags. Fill its UPOS or XPOS column.")

    print_note(f"Training on {len(train_sentences):,} sentences. This takes about a minute per 10,000.")
    perceptron = PerceptronTagger(load=False)
    state = random.getstate()
    random.seed(0)  # NLTK shuffles with the global generator.
    try:
        perceptron.train(train_sentences)
    finally:
        random.setstate(state)
    path = Path(out) if out else get_installed_path(lang)
    save_weights(perceptron, lang, path)
    accuracy = perceptron.accuracy(test_sentences) if test_sentences else None
    return TrainedTagger(path, len(perceptron.classes), len(train_sentences), accuracy)


def _read_treebank(path: Path) -> list[list[list[str]]]:
    """Parse a CoNLL-U file into sentences, which are lists of 10-field rows."""
    sentences: list[list[list[str]]] = [[]]
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for line_number, line in enumerate(lines, 1):
                row = line.rstrip("\n").split("\t")
                if not line.strip():
                    sentences.append([])
                elif line.startswith("#"):
                    continue
                elif len(row) != 10:
                    raise UserError(
                        f"Line {line_number} of '{path}' is not CoNLL-U: expected 10 fields, got {len(row)}."
                    )
                elif "." not in row[0]:  # An empty node is not in the text.
                    sentences[-1].append(row)
    except (UnicodeDecodeError, EOFError, gzip.BadGzipFile) as error:
        raise UserError(
            f"'{path}' is damaged or is not UTF-8, as CoNLL-U must be. Download it again."
        ) from error
    if not any(sentences):
        raise UserError(f"'{path}' has no sentences. Give a treebank in CoNLL-U format.")
    return [rows for rows in sentences if rows]


def _iterate_surface_forms(rows: list[list[str]], column: int) -> Iterator[tuple[str, str]]:
    """Yield the (form, tag) pairs of the surface text. A space is yielded with an empty tag."""
    index = 0
    while index < len(rows):
        row = rows[index]
        first, _, last = row[0].partition("-")
        parts = rows[index + 1 : index + 2 + int(last) - int(first)] if last else []
        index += 1 + len(parts)
        if "".join(part[_FORM] for part in parts) == row[_FORM]:
            yield from ((part[_FORM], part[column]) for part in parts)
        else:  # A single word, or a fused form such as German "im", which gets its first part's tag.
            yield row[_FORM], (parts or [row])[0][column]
        if "SpaceAfter=No" not in row[_MISC]:
            yield " ", ""


def _retokenise_sentence(rows: list[list[str]], column: int, lang: str) -> TaggedSentence:
    """Tokenise the surface text as at inference time, giving a token the majority tag of its characters."""
    tagged_forms = list(_iterate_surface_forms(rows, column))
    text = "".join(form for form, _ in tagged_forms)
    char_tags = [(char, tag) for form, tag in tagged_forms for char in form if not char.isspace()]
    tagged, start = [], 0
    for token in get_tokeniser(lang)(text):
        is_rewritten_quote = token in ("``", "''") and start < len(char_tags) and char_tags[start][0] == '"'
        end = start + (1 if is_rewritten_quote else len(token))
        if tag_counts := Counter(tag for _, tag in reversed(char_tags[start:end])):
            tag = tag_counts.most_common(1)[0][0]
            tagged.append((token, _NLTK_TAG_NAMES.get(tag, tag)))
        start = end
    return tagged
