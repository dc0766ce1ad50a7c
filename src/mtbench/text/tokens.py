"""Words, stems and part-of-speech tags of texts with one sentence per line.

A per-process cache analyses each distinct sentence once, across all texts, document sizes and folds.
"""

import threading
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain

import numpy as np
import Stemmer

from mtbench.text.chunks import iterate_batches, split_chunks
from mtbench.text.segmenters import SEGMENTERS
from mtbench.text.sequences import Array, Sequences, StringIndex, compute_offsets, gather_runs, split_lines
from mtbench.text.tagger import Tagger
from mtbench.text.tokenisers import get_tokeniser
from mtbench.text.weights import find_default_weights, load_tagger
from mtcorpus.text.languages import get_base_language

# A language's cache is discarded at this token count, which bounds the memory of a long-running process.
_MAX_CACHED_TOKENS = 30_000_000
_lock = threading.Lock()
_caches: dict[str, "_TokenCache"] = {}


def words(texts: Iterable[str], lang: str = "en") -> Sequences:
    """Tokenise texts.

    Args:
        texts: Texts with one sentence per line.
        lang: Language tag of the texts.

    Returns:
        Words and punctuation marks, with case preserved.
    """
    lang = get_base_language(lang)
    tokens = _analyse_texts(texts, lang)
    return tokens.map(_get_surface_form) if lang in SEGMENTERS else tokens


def stems(texts: Iterable[str], lang: str = "en") -> Sequences:
    """Tokenise and stem texts.

    Args:
        texts: Texts with one sentence per line.
        lang: Language tag of the texts.

    Returns:
        Lower-case Snowball stems, Japanese dictionary forms, or whole words if `lang` has no stemmer.
    """
    lang = get_base_language(lang)
    return _analyse_texts(texts, lang).map(_get_stemmer(lang))


def tags(texts: Iterable[str], lang: str = "en", tagger: str = "") -> Sequences:
    """Tag texts with parts of speech.

    Args:
        texts: Texts with one sentence per line.
        lang: Language tag of the texts.
        tagger: `"nltk"`, the path of a weights file, or `""` for the language's default tagger.

    Returns:
        A tag per token of `words(texts, lang)`.

    Raises:
        UserError: If the tagger is missing, damaged or for another language.
    """
    lang = get_base_language(lang)
    if lang in SEGMENTERS:
        return _analyse_texts(texts, lang).map(lambda token: token.split("\t")[1])
    return _analyse_texts(texts, lang, load_tagger(lang, tagger)[0])


def has_shipped_tagger(lang: str) -> bool:
    return get_base_language(lang) in ("en", *SEGMENTERS)


def has_tagger(lang: str) -> bool:
    lang = get_base_language(lang)
    return lang in SEGMENTERS or find_default_weights(lang) is not None


def get_tagger_name(lang: str, tagger: str = "") -> str:
    """Return the tagger's identifier for signatures and saved models. Raise `UserError` if it is missing."""
    lang = get_base_language(lang)
    return lang if lang in SEGMENTERS else load_tagger(lang, tagger)[1]


def split_into_chunks(sentences: list[str], lang: str) -> Sequences:
    """Return the chunks of every sentence: strings whose tokens do not depend on their neighbours."""
    lang = get_base_language(lang)
    if lang in SEGMENTERS:
        return _analyse_texts(sentences, lang)
    return split_chunks(map(get_tokeniser(lang).insert_spaces, batch) for batch in iterate_batches(sentences))


def get_chunk_analyser(
    lang: str,
) -> tuple[Callable[[str], list[str]], Callable[[str], str], Callable[[str], str]]:
    """Return functions from a chunk to its tokens, from a token to its word, and from a token to its stem."""
    lang = get_base_language(lang)
    if lang in SEGMENTERS:
        return lambda chunk: [chunk], _get_surface_form, _get_stemmer(lang)
    return get_tokeniser(lang).split_chunk, str, _get_stemmer(lang)


def _get_surface_form(segmented_token: str) -> str:
    return segmented_token.split("\t")[0]


@cache
def _get_stemmer(lang: str) -> Callable[[str], str]:
    if lang in SEGMENTERS:
        return lambda token: token.split("\t")[2].lower()
    try:
        snowball = Stemmer.Stemmer({"nb": "no", "nn": "no"}.get(lang, lang), 0)
    except KeyError:
        return str.lower
    stemmer_lock = threading.Lock()  # A Snowball stemmer is not thread-safe.

    def stem_word(word: str) -> str:
        with stemmer_lock:
            return str(snowball.stemWord(word.lower().encode("utf-8", "replace")), "utf-8")

    return stem_word


def _analyse_texts(texts: Iterable[str], lang: str, tagger: Tagger | None = None) -> Sequences:
    sentences, text_offsets = split_lines(texts)
    with _lock:
        # Remove the cache during the update, so that an interrupt cannot leave an inconsistent entry.
        token_cache = _caches.pop(lang, None) or _TokenCache(lang)
        indices = token_cache.add_sentences(sentences)
        positions, offsets = gather_runs(token_cache.offsets, indices)
        ids = token_cache.tag_tokens(tagger) if tagger else token_cache.ids
        symbols = tagger.tags if tagger else token_cache.symbols.names
        sequences = Sequences(ids[positions], symbols, offsets, text_offsets)
        sequences = sequences if tagger else sequences.compact()
        if len(token_cache.ids) < _MAX_CACHED_TOKENS:
            _caches[lang] = token_cache
    return sequences


class _TokenCache:
    """The concatenated tokens and tags of all sentences analysed in a language."""

    def __init__(self, lang: str) -> None:
        self.lang = lang
        self.sentences, self.symbols = StringIndex(), StringIndex()
        self.ids, self.offsets = np.empty(0, np.int32), np.zeros(1, np.int64)
        self.tags: dict[Tagger, tuple[int, Array]] = {}

    def add_sentences(self, sentences: list[str]) -> Array:
        """Tokenise the uncached `sentences`, and return the cache indices of all `sentences`."""
        indices = self.sentences.add_all(sentences)
        if new_sentences := self.sentences.names[len(self.offsets) - 1 :]:
            ids, offsets = self._tokenise_sentences(new_sentences)
            self.offsets = np.concatenate([self.offsets, len(self.ids) + offsets[1:]])
            self.ids = np.concatenate([self.ids, ids])
        return indices

    def _tokenise_sentences(self, sentences: list[str]) -> tuple[Array, Array]:
        if segment := SEGMENTERS.get(self.lang):
            tokens = list(map(segment, sentences))
            return self.symbols.add_all(chain.from_iterable(tokens)), compute_offsets(map(len, tokens))
        chunks = split_into_chunks(sentences, self.lang)
        tokens = list(map(get_tokeniser(self.lang).split_chunk, chunks.symbols))
        positions, offsets = gather_runs(compute_offsets(map(len, tokens)), chunks.ids)
        return self.symbols.add_all(chain.from_iterable(tokens))[positions], offsets[chunks.sentence_offsets]

    def tag_tokens(self, tagger: Tagger) -> Array:
        """Tag the untagged sentences, and return the tag ids of all cached tokens."""
        tagged_count, tag_ids = self.tags.get(tagger, (0, np.empty(0, np.int32)))
        if len(tag_ids) < len(self.ids):
            offsets = self.offsets[tagged_count:] - len(tag_ids)
            pending = Sequences(
                self.ids[len(tag_ids) :], self.symbols.names, offsets, np.arange(len(offsets))
            )
            tag_ids = np.concatenate([tag_ids, tagger.tag(pending.compact()).ids])
            self.tags[tagger] = len(self.offsets) - 1, tag_ids
        return tag_ids
