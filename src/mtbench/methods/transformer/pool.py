"""Intermediate fine-tuning on a pool of other corpora. The resulting encoder is cached."""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mtbench.corpus import Corpus, load_corpus
from mtbench.methods.transformer.batches import group_parallel_sentences
from mtbench.methods.transformer.network import Checkpoint
from mtbench.methods.transformer.training import TrainingSettings, train_network
from mtbench.samples import Samples
from mtcorpus.common.console import print_note
from mtcorpus.common.paths import get_cache_directory, lock_path, write_atomically

#: Names that stand for several shipped recipes.
NAMED_POOLS = {
    "wmt-en": [
        *(f"wmt22-{lang}-en" for lang in ("cs", "de", "ja", "zh")),
        *(f"wmt23-{lang}-en" for lang in ("de", "he", "ru", "zh")),
    ]
}
#: Part of the cache key. Increment it when the same settings would produce other weights.
_CACHE_VERSION = 1
#: In characters. Shorter translations, such as "Thank you.", can be identical by coincidence.
_MIN_DUPLICATE_LENGTH = 30


def load_pool(pool: str | Sequence[str]) -> list[Corpus]:
    """Open the corpora of `pool`: a key of `NAMED_POOLS`, a corpus, or a list of either."""
    names = [pool] if isinstance(pool, str) else pool
    return [load_corpus(member) for name in names for member in NAMED_POOLS.get(name, [name])]


def select_sentences(
    corpus: Corpus, excluded_sources: Collection[str], excluded_translations: Collection[str]
) -> Samples:
    """Return the sentences of `corpus`, without the lines that have an excluded source or translation."""
    is_excluded = np.array([source in excluded_sources for source in corpus.source_lines.texts])
    for engine in corpus.engines:
        is_excluded |= [
            len(text or "") >= _MIN_DUPLICATE_LENGTH and text in excluded_translations
            for text in corpus.get_translations(engine)
        ]
    sentences = corpus.samples(1)
    return sentences[~is_excluded[sentences.source_ids]]


def tune_encoder(
    checkpoint: Checkpoint, checkpoint_key: str, pool: Sequence[Samples], settings: TrainingSettings
) -> None:
    """Update the encoder of `checkpoint` by learning to distinguish the engines of each corpus in `pool`.

    `checkpoint_key` identifies the initial weights and the tuned layers in the cache.
    """
    if not (pool := [sentences for sentences in pool if len(sentences)]):
        print_note("Ignoring pool, because all its lines belong to the corpus under test.")
        return
    texts = [text for sentences in pool for text in sentences.texts]
    corpus_indices = np.repeat(np.arange(len(pool)), list(map(len, pool)))
    targets = _encode_pairs(corpus_indices, np.concatenate([sentences.labels for sentences in pool]))
    groups = _encode_pairs(corpus_indices, np.concatenate([sentences.groups for sentences in pool]))
    key = json.dumps([_CACHE_VERSION, checkpoint_key, settings, texts, targets.tolist(), groups.tolist()])
    path = get_cache_directory() / "encoders" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.pt"
    with lock_path(path):
        if not path.is_file():
            print_note(
                f"Fine-tuning on {len(texts):,} sentences of the pool. The result is cached in {path}."
            )
            tokens = checkpoint.tokenise_sentences(texts)
            row_sets = group_parallel_sentences(tokens, targets, groups)
            label_corpora = corpus_indices[np.unique(targets, return_index=True)[1]]
            network = train_network(checkpoint, tokens, targets, row_sets, settings, label_corpora)
            with write_atomically(path) as temporary_path:
                torch.save(network.encoder.state_dict(), temporary_path)
    checkpoint.encoder.load_state_dict(torch.load(path, mmap=True, weights_only=True))


def _encode_pairs(corpus_indices: NDArray[Any], names: NDArray[Any]) -> NDArray[Any]:
    """Return consecutive integers for the distinct (corpus index, name) pairs."""
    name_indices = np.unique(names.astype(str), return_inverse=True)[1]
    return np.asarray(np.unique(corpus_indices * len(names) + name_indices, return_inverse=True)[1])
