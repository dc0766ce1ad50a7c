"""A Hugging Face encoder with a linear classification head."""

import copy
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
import transformers

from mtcorpus.common.console import stderr
from mtcorpus.common.errors import UserError

MAX_TOKENS = 256


class Checkpoint:
    """The tokeniser and the initial encoder weights of `model`, a Hub id with an optional `@revision`."""

    def __init__(self, model: str, layers: int | None, tuned_layers: int | None) -> None:
        name, revision = _split_revision(model)
        options = {"revision": revision, "trust_remote_code": False}
        with _wrap_load_errors(model):
            config = transformers.AutoConfig.from_pretrained(name, **options)
            config.num_hidden_layers = min(config.num_hidden_layers, layers or config.num_hidden_layers)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
            self.encoder = transformers.AutoModel.from_pretrained(
                name, config=config, dtype=torch.float32, **options
            )
        if tuned_layers:
            self.encoder.requires_grad_(False)
            layer_lists = (node for node in self.encoder.modules() if isinstance(node, torch.nn.ModuleList))
            next(layer_lists)[-tuned_layers:].requires_grad_(True)

    def tokenise_sentences(self, sentences: Iterable[str]) -> list[list[int]]:
        max_length = min(MAX_TOKENS, self.tokenizer.model_max_length)
        return list(self.tokenizer(list(sentences), truncation=True, max_length=max_length).input_ids)


class Network(torch.nn.Module):
    """Computes a logit per label from the mean of the top layer's token vectors."""

    def __init__(self, checkpoint: Checkpoint, label_count: int) -> None:
        super().__init__()
        # Frozen weights are shared with the checkpoint, so an ensemble stores them once.
        frozen = {
            id(weight): weight for weight in checkpoint.encoder.parameters() if not weight.requires_grad
        }
        self.encoder = copy.deepcopy(checkpoint.encoder, frozen)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, label_count)
        self.padding_id = checkpoint.tokenizer.pad_token_id or 0

    def forward(self, tokens: Sequence[list[int]]) -> torch.Tensor:
        device = self.head.weight.device
        lengths = np.array(list(map(len, tokens)))
        is_token = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(is_token.shape, self.padding_id)
        padded[is_token] = np.concatenate(tokens)
        token_ids, mask = (torch.from_numpy(array).to(device, torch.long) for array in (padded, is_token))
        # Half precision is several times faster on a GPU, and several times slower on most CPUs.
        use_bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast("cuda", torch.bfloat16, enabled=use_bfloat16):
            vectors = self.encoder(input_ids=token_ids, attention_mask=mask).last_hidden_state
        return self.head((vectors.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True))


def resolve_revision(model: str) -> str:
    """Return the commit of a Hub `model`, or a SHA-256 of the files of a local directory."""
    if Path(model).is_dir():
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(model).iterdir())):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
    name, revision = _split_revision(model)
    with _wrap_load_errors(model):
        # The Hub cache stores a file as snapshots/COMMIT/FILENAME.
        return Path(str(transformers.utils.cached_file(name, "config.json", revision=revision))).parent.name


def _split_revision(model: str) -> tuple[str, str]:
    name, _, revision = (model, "", "") if Path(model).is_dir() else model.partition("@")
    return name, revision or "main"


@contextmanager
def _wrap_load_errors(model: str) -> Iterator[None]:
    """Convert load failures to `UserError`, and suppress warnings about deliberately omitted layers."""
    verbosity = transformers.logging.get_verbosity()
    had_progress_bars = transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()
    if not stderr.is_terminal:
        transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load model '{model}': {str(error).splitlines()[0]} "
            "Check its name and the connection to the Hub, or set model to a local directory."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_progress_bars:
            transformers.logging.enable_progress_bar()
