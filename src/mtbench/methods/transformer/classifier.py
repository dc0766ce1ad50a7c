"""Fine-tune encoders on sentences, and score a document by calibrating its mean sentence logits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from mtbench.folds import assign_inner_folds
from mtbench.methods.transformer.batches import group_parallel_sentences
from mtbench.methods.transformer.network import Checkpoint, resolve_revision
from mtbench.methods.transformer.passages import calibrate_passages, make_passages, split_texts
from mtbench.methods.transformer.pool import load_pool, select_sentences, tune_encoder
from mtbench.methods.transformer.training import TrainingSettings, compute_logits, train_network
from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import FOLD_COUNT


@dataclass(eq=False, repr=False)
class Transformer(ClassifierMixin, BaseEstimator):
    """A fine-tuned Hugging Face encoder. These defaults suit a CPU; `make_method` changes them for a GPU.

    Args:
        model: Hub id of the encoder, with an optional `@revision`, or a local directory.
        layers: Number of lowest encoder layers to keep, or None for all.
        tuned_layers: Number of top layers to train, or None for all layers and the embeddings.
        epochs: Number of passes over the training sentences.
        learning_rate: Peak learning rate of the encoder.
        batch_size: Sentences per training step.
        ensemble_size: Number of networks, from 1 to 5. Each holds out another of five inner folds.
        pool: Corpora to fine-tune on before the training texts, or "wmt-en".
        pool_epochs: Number of passes over `pool`.
        excluded_sources: Source lines to remove from `pool`. An evaluation sets it.
        excluded_translations: The same for translated lines. Default: the training sentences.
        random_state: Seed for initialisation and batch order.
    """

    model: str
    layers: int | None = None
    tuned_layers: int | None = 7
    epochs: int = 1
    learning_rate: float = 7e-5
    batch_size: int = 32
    ensemble_size: int = 1
    pool: str | Sequence[str] = ()
    pool_epochs: int = 1
    excluded_sources: Collection[str] = frozenset()
    excluded_translations: Collection[str] = frozenset()
    random_state: int = 0

    fits_any_size: ClassVar[bool] = True

    def fit(self, texts: Sequence[str], labels: NDArray[Any], groups: NDArray[Any] | None = None) -> Self:
        """Fit on `texts`, in reading order within each label. Parallel texts must share a group."""
        self._check_settings()
        self.classes_, text_targets = np.unique(labels, return_inverse=True)
        self.class_prior_ = np.bincount(text_targets) / len(text_targets)
        sentences, sentence_counts = split_texts(texts)
        self.targets_ = targets = np.repeat(text_targets, sentence_counts)
        groups = np.repeat(np.zeros(len(texts)) if groups is None else groups, sentence_counts)
        self.folds_ = folds = assign_inner_folds(targets, groups)
        self.checkpoint_ = self._load_checkpoint(sentences)
        tokens = self.checkpoint_.tokenise_sentences(sentences)
        row_sets = group_parallel_sentences(tokens, targets, groups)
        #: The logits of each training sentence from the network that held it out; NaN if none did.
        self.held_out_logits_ = np.full((len(tokens), len(self.classes_)), np.nan)
        self.networks_ = []
        for fold in np.unique(folds)[: self.ensemble_size].tolist():
            train_sets = [[row for row in rows if folds[row] != fold] for rows in row_sets]
            if not any(train_sets):
                raise UserError("transformer needs two or more sentences per label. Add training texts.")
            seed = self.random_state * FOLD_COUNT + fold
            settings = TrainingSettings(self.epochs, self.learning_rate, self.batch_size, seed)
            network = train_network(
                self.checkpoint_, tokens, targets, list(filter(None, train_sets)), settings
            )
            held_out_tokens = [tokens[row] for row in np.flatnonzero(folds == fold)]
            self.held_out_logits_[folds == fold] = compute_logits(network, held_out_tokens, self.batch_size)
            self.networks_.append(network)
        self.passages_ = make_passages(targets, folds, ~np.isnan(self.held_out_logits_[:, 0]))
        self.calibration_ = calibrate_passages(self.held_out_logits_, targets, self.passages_)
        self._logit_cache: dict[str, NDArray[Any]] = {}
        return self

    def compute_mean_logits(self, texts: Sequence[str]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return text-by-label logits, averaged over sentences and networks, and the sentence counts."""
        sentences, counts = split_texts(texts)
        # Documents of different sizes share their sentences, so sentence logits are cached.
        if uncached := sorted(set(sentences).difference(self._logit_cache)):
            tokens = self.checkpoint_.tokenise_sentences(uncached)
            logits = [compute_logits(network, tokens, self.batch_size) for network in self.networks_]
            self._logit_cache.update(zip(uncached, np.mean(logits, axis=0), strict=True))
        sentence_logits = np.reshape(
            [self._logit_cache[text] for text in sentences], (-1, len(self.classes_))
        )
        return np.add.reduceat(sentence_logits, np.cumsum(counts) - counts) / counts[:, None], counts

    def predict_proba(self, texts: Sequence[str]) -> NDArray[Any]:
        """Return text-by-label probabilities, in the order of `classes_`."""
        joint = self.calibration_.predict_probabilities(*self.compute_mean_logits(texts)) * self.class_prior_
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def predict(self, texts: Sequence[str]) -> NDArray[Any]:
        """Return the most probable label of each text."""
        return np.asarray(self.classes_[self.predict_proba(texts).argmax(axis=1)])

    def get_revisions(self) -> dict[str, str]:
        """Return the commit of `model`, and the content hash of each corpus in `pool`, by name."""
        content_hashes = {corpus.name: corpus.content_hash for corpus in load_pool(self.pool)}
        return {str(self.model): resolve_revision(str(self.model)), **content_hashes}

    def _check_settings(self) -> None:
        for name in ("layers", "tuned_layers", "epochs", "batch_size", "ensemble_size", "pool_epochs"):
            value = getattr(self, name)
            is_unlimited = value is None and name.endswith("layers")
            if not is_unlimited and not (isinstance(value, int | np.integer) and value >= 1):
                raise UserError(f"{name} must be an integer of 1 or more, got {value!r}.")
        if self.ensemble_size > FOLD_COUNT:
            raise UserError(f"ensemble_size must be {FOLD_COUNT} or less, got {self.ensemble_size}.")

    def _load_checkpoint(self, sentences: NDArray[Any]) -> Checkpoint:
        model, corpora = str(self.model), load_pool(self.pool)
        checkpoint = Checkpoint(model, self.layers, self.tuned_layers)
        if corpora:
            # Held-out logits are too accurate on sentences that the pool contains.
            excluded = frozenset(self.excluded_sources), frozenset(self.excluded_translations or sentences)
            pool = [select_sentences(corpus, *excluded) for corpus in corpora]
            key = f"{resolve_revision(model)} {self.layers} {self.tuned_layers}"
            settings = TrainingSettings(
                self.pool_epochs, self.learning_rate, self.batch_size, self.random_state
            )
            tune_encoder(checkpoint, key, pool, settings)
        return checkpoint
