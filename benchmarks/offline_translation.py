"""The `ctranslate2` engine against batched `transformers.generate`: same model, prompts, sentences and cores.

Needs the `offline` and `neural` extras.
Usage: python benchmarks/offline_translation.py [MODEL] [SENTENCES] [DTYPE of generate's weights]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import mtcorpus
from mtcorpus.engines.offline.engine import CTranslate2

PAIR = mtcorpus.Pair("en", "de")
GENERATE_BATCH_SIZE = 16


def split_batches(texts, size):
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def measure_translation(translate_batch, batches, concurrency=1):
    """Return the wall seconds, the CPU seconds, and the output by source text."""
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(concurrency) as pool:
        results = pool.map(lambda batch: zip(batch, translate_batch(batch), strict=True), batches)
        outputs = {text: output for batch in results for text, output in batch}
    return time.perf_counter() - wall_start, time.process_time() - cpu_start, outputs


def load_encoder_decoder(model_id, dtype):
    tokenizer = AutoTokenizer.from_pretrained(model_id)
    model = AutoModelForSeq2SeqLM.from_pretrained(model_id, dtype=dtype)

    def translate_batch(batch):
        prompts = [f"translate English to German: {text}" for text in batch]
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        with torch.inference_mode():
            ids = model.generate(**inputs, num_beams=1, max_new_tokens=3 * inputs.input_ids.shape[1] + 20)
        return tokenizer.batch_decode(ids, skip_special_tokens=True)

    return translate_batch


def load_decoder_only(model_id, dtype, chat_model):
    """`chat_model` is the engine's model, which supplies the prompts, output limits and response parsing."""
    tokenizer = AutoTokenizer.from_pretrained(model_id, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(model_id, dtype=dtype)

    def translate_batch(batch):
        prompts = list(map(chat_model.render_chat, batch))
        inputs = tokenizer(prompts, padding=True, add_special_tokens=False, return_tensors="pt")
        max_tokens = max(map(chat_model.get_max_output_tokens, batch))
        with torch.inference_mode():
            ids = model.generate(**inputs, do_sample=False, max_new_tokens=max_tokens)
        rows = ids[:, inputs.input_ids.shape[1] :].tolist()
        ends = [[*row, tokenizer.eos_token_id].index(tokenizer.eos_token_id) + 1 for row in rows]
        return [
            chat_model.decode(row[:end], text).text for row, end, text in zip(rows, ends, batch, strict=True)
        ]

    return translate_batch


def main(model_id="google-t5/t5-small", sentence_count=355, dtype="float32"):
    sample = mtcorpus.Dataset(Path(__file__).parent.parent / "corpora" / "sample")
    texts = sample.parallel()["source"].to_pylist()[: int(sentence_count)]
    engine = CTranslate2(model=model_id, device="cpu")
    engine.open(PAIR)
    limits = engine.limits()
    base_wall, base_cpu, base_outputs = measure_translation(
        lambda batch: [translation.text for translation in engine.translate(batch, PAIR)],
        split_batches(sorted(texts, key=len, reverse=True), limits.items),
        limits.concurrency,
    )
    print(f"mtcorpus: {len(texts) / base_wall:.2f} sentences/s, {len(texts) / base_cpu:.2f} per CPU second")
    if AutoConfig.from_pretrained(model_id).is_encoder_decoder:
        translate_batch = load_encoder_decoder(model_id, dtype)
    else:
        translate_batch = load_decoder_only(model_id, dtype, engine._loaded_model)
    # Sorting by length minimises padding, which gives the faster baseline.
    batches = split_batches(sorted(texts, key=len), GENERATE_BATCH_SIZE)
    wall, cpu, outputs = measure_translation(translate_batch, batches)
    identical_share = sum(outputs[text] == base_outputs[text] for text in texts) / len(texts)
    print(
        f"generate: {len(texts) / wall:.2f} sentences/s ({wall / base_wall:.1f}× slower), "
        f"{len(texts) / cpu:.2f} per CPU second ({cpu / base_cpu:.1f}×), "
        f"{identical_share:.0%} identical outputs"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
