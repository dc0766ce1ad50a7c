import json
import os
import pickle
import shutil
import subprocess
import sys
from fnmatch import fnmatch

import numpy as np
import pytest

from mtcorpus import UserError

ctranslate2 = pytest.importorskip("ctranslate2")
torch = pytest.importorskip("torch")

import tokenizers  # noqa: E402
import transformers  # noqa: E402

from mtcorpus.engines.offline import cache, converter  # noqa: E402
from mtcorpus.engines.offline.checkpoint import read_checkpoint  # noqa: E402
from mtcorpus.engines.offline.module_tree import BART_TYPES, MODEL_TYPES, T5_TYPES  # noqa: E402

TOKENS = ["<s>", "</s>", "<unk>", "<end_of_turn>", *"abcdefghijk", "<pad>"]
SOURCE_IDS, TARGET_IDS = [4, 9, 6, 5, 1], [7, 8, 12, 4, 10, 1]
SPECIAL_IDS = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 15, "vocab_size": len(TOKENS)}


def make_config(model_type, **options):
    if model_type in BART_TYPES:
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
        options |= {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        options |= {"d_model": 32, "scale_embedding": True, "init_std": 0.1, "pad_token_id": 15}
        options["decoder_start_token_id"] = 15 if model_type == "marian" else 1
        if model_type == "m2m_100":
            options["pad_token_id"] = 1  # Positions are counted from this id.
            options["decoder_start_token_id"] = 0
    elif model_type in T5_TYPES:
        options |= {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2}
        options |= {"decoder_start_token_id": 15, "initializer_factor": 0.5}
    elif model_type == "gemma3":
        vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        vision |= {"image_size": 16, "patch_size": 1}
        return transformers.Gemma3Config(
            text_config=make_config("gemma3_text").to_dict(), vision_config=vision
        )
    else:
        options |= {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 16}
        options |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.1}
    return transformers.AutoConfig.for_model(model_type, **SPECIAL_IDS | options)


def save_random_model(directory, model_type, dtype=torch.float32, **options):
    torch.manual_seed(0)
    config = make_config(model_type, **options)
    if config.is_encoder_decoder:
        model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    else:
        model = transformers.AutoModelForCausalLM.from_config(config)
    if model_type == "marian":
        model.get_input_embeddings().weight.data[-1] = 0
        model.final_logits_bias[0, :-1].normal_()
        model.final_logits_bias[0, -1] = -100
    model.to(dtype).save_pretrained(directory)
    vocabulary = tokenizers.models.WordLevel({token: index for index, token in enumerate(TOKENS)}, "<unk>")
    special_tokens = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(vocabulary), chat_template="{{ messages }}", **special_tokens
    )
    tokenizer.save_pretrained(directory)
    return model.float().eval()


def assert_scores_match(model, directory):
    """Compare the log probabilities of TARGET_IDS under `model` and its conversion in `directory`."""
    source, target = ([TOKENS[index] for index in ids[:-1]] for ids in (SOURCE_IDS, TARGET_IDS))
    labels = torch.tensor([TARGET_IDS[:-1]])
    if model.config.is_encoder_decoder:
        start = torch.tensor([[model.config.decoder_start_token_id]])
        inputs = {
            "input_ids": torch.tensor([SOURCE_IDS[:-1]]),
            "decoder_input_ids": torch.hstack([start, labels]),
        }
        [result] = ctranslate2.Translator(str(directory), compute_type="float32").score_batch(
            [source], [target]
        )
    else:
        inputs = {"input_ids": torch.hstack([torch.tensor([[0]]), labels])}
        [result] = ctranslate2.Generator(str(directory), compute_type="float32").score_batch(
            [["<s>", *target]]
        )
    expected = model(**inputs).logits.log_softmax(-1)[0, range(len(target)), labels[0]].detach()
    np.testing.assert_allclose(result.log_probs[: len(target)], expected, atol=0.05)


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_conversion_gives_the_log_probabilities_of_transformers(tmp_path, model_type):
    model = save_random_model(tmp_path / "source", model_type)
    converter.convert_model(tmp_path / "source", "main", tmp_path / "converted")
    assert_scores_match(model, tmp_path / "converted")


def test_sharded_bfloat16_checkpoint_converts(tmp_path):
    model = save_random_model(tmp_path, "llama", torch.bfloat16, tie_word_embeddings=True)
    (tmp_path / "model.safetensors").unlink()
    model.bfloat16().save_pretrained(tmp_path, max_shard_size="10KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    converter.convert_model(tmp_path, "main", tmp_path / "converted")
    assert_scores_match(model.float(), tmp_path / "converted")


def test_stored_output_layer_is_not_tied_to_the_embeddings(tmp_path):
    # MADLAD stores its embeddings only in the decoder, and has a separate output layer.
    model = save_random_model(tmp_path, "t5", tie_word_embeddings=False, feed_forward_proj="gated-gelu")
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 4)
    weights = model.state_dict()
    del weights["shared.weight"], weights["encoder.embed_tokens.weight"]
    (tmp_path / "model.safetensors").unlink()
    torch.save(weights, tmp_path / "pytorch_model.bin")
    converter.convert_model(tmp_path, "main", tmp_path / "converted")
    assert_scores_match(model, tmp_path / "converted")


@pytest.mark.parametrize("is_zip", [True, False])
def test_pytorch_checkpoint_is_read_exactly(tmp_path, is_zip):
    matrix = torch.arange(24.0).reshape(4, 6)
    tensors = {"matrix": matrix, "transposed": matrix.T, "slice": matrix[1:3, 2:], "scalar": torch.tensor(7)}
    tensors |= {
        "half": matrix.half(),
        "bfloat": matrix.bfloat16(),
        "parameter": torch.nn.Parameter(matrix + 1),
    }
    path = tmp_path / "pytorch_model.bin"
    torch.save(tensors, path, _use_new_zipfile_serialization=is_zip)
    arrays = read_checkpoint(path)
    assert {name: array.astype(float).tolist() for name, array in arrays.items()} == {
        name: tensor.tolist() for name, tensor in tensors.items()
    }
    data = path.read_bytes()
    for length in range(0, len(data), 37):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match="not a valid checkpoint"):
            read_checkpoint(path)


@pytest.mark.parametrize("save", [torch.save, lambda value, path: path.write_bytes(pickle.dumps(value))])
def test_pytorch_checkpoint_cannot_run_code(tmp_path, save):
    class DirectoryMaker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    save({"weight": DirectoryMaker()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(ValueError, match="mkdir, and only tensors are loaded"):
        read_checkpoint(tmp_path / "pytorch_model.bin")
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    "published_formats", [["pytorch_model.bin"], ["model.safetensors", "pytorch_model.bin"]]
)
def test_one_checkpoint_is_downloaded_once(tmp_path, monkeypatch, published_formats):
    repository, snapshot, downloads = tmp_path / "repository", tmp_path / ("c" * 40), []
    torch.save(save_random_model(repository, "marian").state_dict(), repository / "pytorch_model.bin")
    if "model.safetensors" not in published_formats:
        (repository / "model.safetensors").unlink()
    snapshot.mkdir()

    def download_snapshot(model, revision, allow_patterns, ignore_patterns):
        for path in repository.iterdir():
            if any(fnmatch(path.name, pattern) for pattern in allow_patterns):
                downloads.append(shutil.copy(path, snapshot / path.name).name)
        return str(snapshot)

    monkeypatch.setattr(converter, "snapshot_download", download_snapshot)
    model = f"owner/{tmp_path.name}"
    directory = cache.get_converted_model(model, "main")
    assert cache.get_converted_model(model, "main") == directory
    assert [name for name in downloads if name in published_formats] == published_formats[:1]
    assert cache.read_model_version(directory) == f"{model}@{'c' * 12}"
    monkeypatch.setattr(cache, "version", lambda package: "99")
    assert cache.get_converted_model(model, "main") != directory


def test_conversion_does_not_need_torch(tmp_path):
    models = {name: save_random_model(tmp_path / name, name) for name in ("marian", "mt5", "gemma2")}
    script = f"""
import pathlib, sys
sys.modules["torch"] = None
from mtcorpus.engines.offline.converter import convert_model
for name in {list(models)}:
    convert_model(pathlib.Path(name), "main", pathlib.Path(name, "converted"))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name, model in models.items():
        assert_scores_match(model, tmp_path / name / "converted")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "phi"}, "has model_type 'phi'. Supported types: marian"),
        ({"quantization_config": {"quant_method": "awq"}}, "is quantised"),
        ({"num_hidden_layers": 3}, "attributes are not set"),
        ({"model_type": "qwen3"}, "does not match config.json"),
    ],
)
def test_unsupported_model_raises_user_error(tmp_path, changes, message):
    save_random_model(tmp_path, "llama")
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(UserError, match=message):
        converter.convert_model(tmp_path, "main", tmp_path / "converted")
