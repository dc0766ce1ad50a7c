"""A checkpoint as a tree of numpy arrays, with the attributes of the `transformers` model that it stores.

CTranslate2's loaders read only attributes, so they accept this tree in place of a torch module.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtcorpus.engines.offline.checkpoint import Weights

T5_TYPES = ("t5", "mt5", "umt5")
BART_TYPES = ("marian", "m2m_100", "mbart", "bart")
DECODER_ONLY_TYPES = ("llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3", "gemma3_text")
#: The supported values of `model_type` in config.json.
MODEL_TYPES = (*BART_TYPES, *T5_TYPES, *DECODER_ONLY_TYPES)


def build_module_tree(weights: Weights, config: Any) -> SimpleNamespace:
    """Return the model for the tensors `weights` and the `transformers` configuration `config`."""
    # Gemma 3 stores its text model in this module, beside an image encoder.
    attributes: dict[str, Any] = {name.replace("language_model.", ""): weights[name] for name in weights}
    if config.model_type in BART_TYPES:
        attributes = _add_bart_attributes(attributes, config)
    elif config.model_type in T5_TYPES:
        _add_t5_attributes(attributes, config)
    elif config.get_text_config().tie_word_embeddings:
        _tie_weights(attributes, ["model.embed_tokens", "lm_head"])
    model: SimpleNamespace = _nest_attributes(attributes | {"config": config})
    return model


def _tie_weights(attributes: dict[str, Any], modules: list[str]) -> None:
    """Give each of `modules` that has no weight the first stored one, since tied weights are saved once."""
    names = [f"{module}.weight" for module in modules]
    stored_name = next((name for name in names if name in attributes), None)
    if stored_name is None:
        raise ValueError(f"the checkpoint has no tensor {names[0]}")
    for name in names:
        attributes.setdefault(name, attributes[stored_name])


def _add_t5_attributes(attributes: dict[str, Any], config: Any) -> None:
    _tie_weights(attributes, ["shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head"])
    for module in [name.removesuffix(".q.weight") for name in attributes if name.endswith(".q.weight")]:
        # T5 checkpoints have an unused bias in the first cross-attention layer.
        has_bias = "SelfAttention" in module and f"{module}.relative_attention_bias.weight" in attributes
        attributes[f"{module}.has_relative_attention_bias"] = has_bias
        attributes[f"{module}.relative_attention_max_distance"] = config.relative_attention_max_distance


def _add_bart_attributes(weights: dict[str, Any], config: Any) -> dict[str, Any]:
    logits_bias = weights.pop("final_logits_bias", np.zeros(1))
    # A checkpoint of the base model has no `model.` prefix.
    attributes = {
        name if name.startswith(("model.", "lm_head.")) else f"model.{name}": weights[name]
        for name in weights
    }
    embeddings = ["model.shared", "model.decoder.embed_tokens", "model.encoder.embed_tokens", "lm_head"]
    _tie_weights(attributes, embeddings)
    if logits_bias.any():
        attributes["lm_head.bias"] = logits_bias.ravel()
    position_count, width = config.max_position_embeddings, config.d_model
    for stack in "model.encoder", "model.decoder":
        attributes[f"{stack}.config"] = config
        positions = f"{stack}.embed_positions"
        attributes[f"{positions}.offset"] = 0 if config.model_type == "marian" else 2
        if config.model_type == "marian":
            attributes.setdefault(f"{positions}.weight", _compute_sinusoids(position_count, width, width / 2))
        elif config.model_type == "m2m_100":
            attributes[f"{positions}.weights"] = _compute_sinusoids(position_count + 2, width, width / 2 - 1)
    # CTranslate2 requires these keys, which `transformers` does not save.
    config.normalize_before = config.model_type == "mbart"
    config.tokenizer_class = "MBart50Tokenizer"
    return attributes


def _compute_sinusoids(position_count: int, width: int, timescale_steps: float) -> NDArray[np.float32]:
    """Return position encodings, sines before cosines, whose period grows by 10,000 in `timescale_steps`."""
    angles = np.outer(np.arange(position_count), 10_000 ** (-np.arange(width // 2) / timescale_steps))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _nest_attributes(attributes: dict[str, Any]) -> Any:
    """Convert dotted names to nested namespaces, and numeric components to lists."""
    if "" in attributes:
        return attributes[""]
    groups: dict[str, dict[str, Any]] = {}
    for name, value in attributes.items():
        head, _, tail = name.partition(".")
        groups.setdefault(head, {})[tail] = value
    children = {head: _nest_attributes(group) for head, group in groups.items()}
    if all(map(str.isdigit, children)):
        return [children[str(index)] for index in range(len(children))]
    return SimpleNamespace(**children)
