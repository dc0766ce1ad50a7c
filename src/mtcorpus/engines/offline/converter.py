"""Download a Hugging Face model and convert it to CTranslate2, without torch."""

import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import transformers
from ctranslate2.converters import transformers as loaders
from huggingface_hub import snapshot_download

from mtcorpus.common.errors import UserError
from mtcorpus.engines.offline.checkpoint import (
    CHECKPOINT_PATTERNS,
    Weights,
    find_checkpoint_files,
    read_checkpoint,
)
from mtcorpus.engines.offline.module_tree import MODEL_TYPES, build_module_tree

_CONFIG_AND_TOKENIZER_PATTERNS = ["*.json", "*.jinja", "*.model", "*.spm", "merges.txt"]
#: All that the loaders of MODEL_TYPES use of the two modules, which they import only if torch is installed.
_LOADER_GLOBALS = {
    "torch": SimpleNamespace(cat=np.concatenate),
    "transformers": SimpleNamespace(Conv1D=(), __version__=transformers.__version__),
}
_loader_lock = threading.Lock()


def convert_model(model: str | Path, revision: str, output_directory: Path) -> str:
    """Write the int8 model and tokenizer to `output_directory`. Return `ID@COMMIT`, or "" for a path."""
    # Suppress load-time warnings that are addressed to model authors.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        directory = _fetch_files(model, revision, _CONFIG_AND_TOKENIZER_PATTERNS)
        config = transformers.AutoConfig.from_pretrained(directory, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        _check_model_support(model, config, tokenizer)
        for patterns in CHECKPOINT_PATTERNS:
            # The Hub cache names a snapshot directory after its commit.
            if paths := find_checkpoint_files(_fetch_files(model, directory.name, patterns)):
                break
        else:
            raise FileNotFoundError("it has no model.safetensors or pytorch_model.bin")
        output_directory.mkdir()
        tokenizer.save_pretrained(output_directory)
        _build_spec(paths, config, tokenizer).save(str(output_directory))
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot load the model '{model}': {str(error).strip().splitlines()[0]}\n"
            "Check its name and the network, or set model to a local directory."
        ) from error
    return "" if isinstance(model, Path) else f"{model}@{directory.name[:12]}"


def _fetch_files(model: str | Path, revision: str, patterns: list[str]) -> Path:
    """Return the directory of `model`, after downloading its top-level files that match `patterns`."""
    if isinstance(model, Path):
        return model
    return Path(snapshot_download(model, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))


def _check_model_support(model: str | Path, config: Any, tokenizer: Any) -> None:
    if config.model_type not in MODEL_TYPES:
        raise UserError(
            f"{model} has model_type '{config.model_type}'. Supported types: {', '.join(MODEL_TYPES)}. "
            "Convert another with ct2-transformers-converter, or serve it and use type = 'openai'."
        )
    if getattr(config, "quantization_config", None):
        raise UserError(f"{model} is quantised. Set model to the original, which is converted to int8.")
    if not (config.is_encoder_decoder or tokenizer.chat_template):
        raise UserError(f"{model} has no chat template. Set model to its instruction-tuned variant.")


def _build_spec(checkpoint_paths: list[Path], config: Any, tokenizer: Any) -> Any:
    """Return the quantised CTranslate2 specification. Modifies `config` and `tokenizer`."""
    # M2M100's get_vocab() omits the language tokens.
    vocabulary = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    tokenizer.get_vocab = lambda: vocabulary
    # mBART-50 defines its start token only as cls_token.
    tokenizer.bos_token = tokenizer.bos_token or tokenizer.cls_token
    try:
        with _loader_lock, patch.dict(vars(loaders), _LOADER_GLOBALS):
            load_spec = loaders._MODEL_LOADERS[type(config).__name__]
            # No other reference to the weights exists, so each is freed when it has been quantised.
            spec = load_spec(build_module_tree(_read_shards(checkpoint_paths), config), tokenizer)
    except (AttributeError, LookupError) as error:
        raise ValueError(f"the checkpoint does not match config.json ({error})") from error
    spec.validate()
    spec.optimize(quantization="int8_float32")
    return spec


def _read_shards(paths: list[Path]) -> Weights:
    return {name: tensor for path in paths for name, tensor in read_checkpoint(path).items()}
