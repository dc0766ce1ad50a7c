"""Selection and batching of the texts to translate."""

from collections.abc import Iterable

from mtcorpus.engines.base import Limits, Translation

#: Far above any sentence or paragraph length. Engines truncate or fail on longer input.
MAX_TEXT_CHARACTERS = 20_000


def is_sendable(text: str) -> bool:
    return 0 < len(text) <= MAX_TEXT_CHARACTERS and not text.isspace()


def make_placeholder_translation(text: str) -> Translation:
    """Return the result for a blank or oversized `text`, which is never sent to an engine."""
    return Translation("", "rejected" if text.strip() else None)


def select_unique_texts(texts: Iterable[str]) -> list[str]:
    """Return the distinct sendable `texts`, sorted so that a batch touches few pages of the store."""
    return sorted(filter(is_sendable, set(texts)))


def make_batches(texts: Iterable[str], limits: Limits) -> tuple[list[list[str]], list[str]]:
    """Return batches filled up to `limits`, and the texts that alone exceed `limits.size`."""
    if limits.is_local:
        # Similar lengths minimise padding. Longest first, so an out-of-memory error occurs early.
        texts = sorted(texts, key=len, reverse=True)
    batches: list[list[str]] = []
    oversized_texts = []
    remaining_size = 0
    for text in texts:
        size = limits.measure(text)
        if size > limits.size:
            oversized_texts.append(text)
            continue
        if not batches or size > remaining_size or len(batches[-1]) == limits.items:
            batches.append([])
            remaining_size = limits.size
        batches[-1].append(text)
        remaining_size -= size
    return batches, oversized_texts
