"""Train and evaluate one network, on a CUDA GPU if there is one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.lr_scheduler import LambdaLR

from mtbench.methods.transformer.batches import pack_batches
from mtbench.methods.transformer.network import Checkpoint, Network
from mtcorpus.common.console import track_progress
from mtcorpus.common.errors import UserError

WARMUP_FRACTION = 0.06
#: The classification head is not pretrained, so it uses a higher learning rate than the encoder.
HEAD_RATE_MULTIPLIER = 5
#: Inference stores no activations, so its batches are this many times larger than training batches.
INFERENCE_BATCH_MULTIPLIER = 4


class TrainingSettings(NamedTuple):
    epochs: int
    learning_rate: float
    batch_size: int
    seed: int


def train_network(
    checkpoint: Checkpoint,
    tokens: list[list[int]],
    targets: NDArray[Any],
    row_sets: list[list[int]],
    settings: TrainingSettings,
    label_corpora: NDArray[Any] | None = None,
) -> Network:
    """Return a network that is fine-tuned on the rows in `row_sets`, which are sets of parallel sentences.

    `label_corpora` is the corpus index of each label. The softmax covers only the labels of one corpus.
    """
    label_counts = np.bincount(targets)
    batches = pack_batches(row_sets, list(map(len, tokens)), settings.batch_size)
    rng = np.random.default_rng(settings.seed)
    order = np.concatenate([rng.permutation(len(batches)) for _ in range(settings.epochs)])
    corpora = np.zeros(len(label_counts)) if label_corpora is None else label_corpora
    with torch.random.fork_rng(range(torch.cuda.device_count())):
        torch.manual_seed(settings.seed)
        network = Network(checkpoint, len(label_counts))
        with _move_to_device(network, settings.batch_size) as device:
            optimiser, schedule = _make_optimiser(network, settings.learning_rate, len(order))
            # Balance the classes: the prior must apply once per document, not once per sentence.
            class_weights = torch.tensor(label_counts.mean() / label_counts).float().to(device)
            is_other_corpus = torch.tensor(corpora[:, None] != corpora).to(device)
            network.train(settings.epochs > 1)  # Dropout only slows a single epoch, which cannot overfit.
            for batch in track_progress(order, "Fine-tuning", len(order)):
                batch_targets = torch.from_numpy(targets[batches[batch]]).to(device)
                logits = network([tokens[row] for row in batches[batch]])
                logits = logits.masked_fill(is_other_corpus[batch_targets], -torch.inf)
                torch.nn.functional.cross_entropy(logits, batch_targets, class_weights).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
    network.eval()
    return network


def compute_logits(network: Network, tokens: list[list[int]], batch_size: int) -> NDArray[Any]:
    """Return sentence-by-label logits, centred on zero within each sentence."""
    row_sets = ([row] for row in range(len(tokens)))
    batches = pack_batches(row_sets, list(map(len, tokens)), INFERENCE_BATCH_MULTIPLIER * batch_size)
    logits = np.empty((len(tokens), network.head.out_features))
    with _move_to_device(network, batch_size), torch.no_grad():
        for rows in track_progress(batches, "Scoring", len(batches)):
            logits[rows] = network([tokens[row] for row in rows]).cpu().numpy()
    if not np.isfinite(logits).all():
        raise UserError("Fine-tuning diverged: the logits are not finite. Lower learning_rate.")
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))


@contextmanager
def _move_to_device(network: Network, batch_size: int) -> Iterator[str]:
    """Keep `network` in GPU memory only during the block, so that memory use is that of one network."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        network.to(device)
        yield device
    except torch.OutOfMemoryError as error:
        raise UserError(
            f"The GPU is out of memory with batch_size {batch_size}. "
            "Lower batch_size or tuned_layers, or use a smaller model."
        ) from error
    finally:
        network.to("cpu")


def _make_optimiser(
    network: Network, learning_rate: float, step_count: int
) -> tuple[torch.optim.Optimizer, LambdaLR]:
    tuned = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    head = {"params": network.head.parameters(), "lr": HEAD_RATE_MULTIPLIER * learning_rate}
    optimiser = torch.optim.AdamW([{"params": tuned}, head], lr=learning_rate, fused=True)
    return optimiser, LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARMUP_FRACTION * step_count), 1 - step / step_count)
    )
