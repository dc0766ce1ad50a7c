"""Texts encoded as a flat integer array with sentence and text offsets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class StringIndex(dict[str, int]):
    """Assigns consecutive integer ids to keys on first lookup. `names` lists the keys in id order."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def __missing__(self, key: str) -> int:
        self[key] = index = len(self.names)
        self.names.append(key)
        return index

    def add_all(self, keys: Iterable[str]) -> Array:
        return np.fromiter(map(self.__getitem__, keys), np.int32)


def compute_offsets(lengths: Iterable[int] | Array) -> Array:
    """Return the cumulative offsets of runs with these `lengths`: `[2, 3]` gives `[0, 2, 5]`."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def gather_runs(offsets: Array, runs: Array) -> tuple[Array, Array]:
    """Return the element indices of the selected `runs`, and the offsets of their concatenation."""
    starts = offsets[runs]
    lengths = offsets[runs + 1] - starts
    run_offsets = compute_offsets(lengths)
    return np.repeat(starts - run_offsets[:-1], lengths) + np.arange(run_offsets[-1]), run_offsets


def split_lines(texts: Iterable[str]) -> tuple[list[str], Array]:
    """Return the lines of all `texts` as a flat list, and the line offsets of the texts."""
    lines = [text.split("\n") for text in texts]
    return [line for text in lines for line in text], compute_offsets(map(len, lines))


@dataclass(frozen=True)
class Sequences:
    """Words, tags, characters or any other symbols. Token `i` is `symbols[ids[i]]`."""

    ids: Array
    symbols: Sequence[str]
    #: Sentence `s` is `ids[sentence_offsets[s]:sentence_offsets[s + 1]]`.
    sentence_offsets: Array
    #: Text `t` is the sentences from `text_offsets[t]` up to `text_offsets[t + 1]`.
    text_offsets: Array

    def __len__(self) -> int:
        return len(self.text_offsets) - 1

    @property
    def token_offsets(self) -> Array:
        """The start index of each text in `ids`, followed by the token count."""
        offsets: Array = self.sentence_offsets[self.text_offsets]
        return offsets

    def lists(self) -> list[list[str]]:
        """Return the tokens of each text as a list of strings."""
        tokens = np.array(self.symbols, dtype=object)[self.ids].tolist()
        return [tokens[start:end] for start, end in pairwise(self.token_offsets.tolist())]

    def map(self, change: Callable[[str], str]) -> "Sequences":
        """Replace every token, as in `words.map(str.lower)`.

        Args:
            change: Maps a symbol to its replacement. Called once per distinct symbol.

        Returns:
            New sequences with the same offsets.
        """
        index = StringIndex()
        return replace(self, ids=index.add_all(map(change, self.symbols))[self.ids], symbols=index.names)

    def where(self, test: Callable[[str], bool]) -> Array:
        """Evaluate a predicate on every token.

        Args:
            test: Predicate on a symbol. Called once per distinct symbol.

        Returns:
            A boolean mask with an element per token.
        """
        mask: Array = np.fromiter(map(test, self.symbols), bool, len(self.symbols))[self.ids]
        return mask

    def keep(self, mask: Array) -> "Sequences":
        """Filter the tokens.

        Args:
            mask: Boolean array with an element per token, such as the result of `where`.

        Returns:
            New sequences with the tokens for which `mask` is True.
        """
        return replace(
            self, ids=self.ids[mask], sentence_offsets=compute_offsets(mask)[self.sentence_offsets]
        )

    def interleave(self, other: "Sequences") -> "Sequences":
        """Alternate these tokens with the corresponding tokens of `other`.

        Args:
            other: Sequences with the same offsets, such as the tags of these words.

        Returns:
            New sequences of twice the length. Equal strings from both inputs share a symbol.
        """
        symbol_index = StringIndex()
        pairs = [symbol_index.add_all(sequences.symbols)[sequences.ids] for sequences in (self, other)]
        return Sequences(
            np.column_stack(pairs).ravel(), symbol_index.names, 2 * self.sentence_offsets, self.text_offsets
        )

    def compact(self) -> "Sequences":
        """Return the same tokens with unused symbols removed from `symbols`."""
        is_used = np.zeros(len(self.symbols), bool)
        is_used[self.ids] = True
        symbols = [self.symbols[index] for index in np.flatnonzero(is_used).tolist()]
        return replace(self, ids=(np.cumsum(is_used, dtype=np.int32) - 1)[self.ids], symbols=symbols)


def characters(texts: Iterable[str]) -> Sequences:
    """Encode texts as character sequences.

    Args:
        texts: Texts with one sentence per line.

    Returns:
        A token per code point, excluding the line feeds between sentences.
    """
    sentences, text_offsets = split_lines(texts)
    code_points = np.frombuffer("".join(sentences).encode("utf-32-le", "surrogatepass"), np.int32)
    is_used = np.bincount(code_points) > 0
    ids = (np.cumsum(is_used, dtype=np.int32) - 1)[code_points]
    symbols = [chr(code_point) for code_point in np.flatnonzero(is_used)]
    return Sequences(ids, symbols, compute_offsets(map(len, sentences)), text_offsets)
