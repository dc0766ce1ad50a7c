"""Batched inference with an encoder-decoder model."""

import threading
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ctranslate2

from mtcorpus.engines.base import Translation
from mtcorpus.engines.offline.device import load_on_device
from mtcorpus.engines.offline.language_tokens import LanguageTokenConfig, make_language_token_config
from mtcorpus.engines.offline.punctuation import normalise_nllb_input
from mtcorpus.text.languages import Pair, get_base_language
from mtcorpus.text.sentences import split_sentences

# The size of Marian's position embedding table. The other families were not trained on longer input.
MAX_TOKENS = 512


class EncoderDecoderModel:
    """A Marian, M2M100, NLLB, mBART, MADLAD or T5 model, loaded for one language pair."""

    def __init__(self, directory: Path, tokenizer: Any, pair: Pair, prompt: str | None, device: str) -> None:
        self._tokenizer, self._tokenizer_lock, self._pair = tokenizer, threading.Lock(), pair
        if prompt is None:
            self._config = make_language_token_config(tokenizer, pair)
        else:
            self._config = LanguageTokenConfig(prompt)
        if self._config.source_code:
            tokenizer.src_lang = self._config.source_code
        self._translator = load_on_device(
            ctranslate2.Translator,
            directory,
            device,
            lambda translator: translator.translate_batch([[tokenizer.eos_token]], max_decoding_length=1),
        )
        self.device: str = self._translator.device

    def translate(self, texts: Sequence[str], beam_size: int) -> list[Translation]:
        # These models silently omit sentences from multi-sentence input.
        sentence_lists = [split_sentences(text, self._pair.source) or [text] for text in texts]
        outputs = iter(self._translate_sentences(list(chain.from_iterable(sentence_lists)), beam_size))
        separator = "" if get_base_language(self._pair.target) in ("ja", "zh") else " "
        translations = []
        for sentences in sentence_lists:
            parts = list(islice(outputs, len(sentences)))
            problem = next((part.problem for part in parts if part.problem), None)
            translations.append(Translation(separator.join(part.text for part in parts), problem))
        return translations

    def encode(self, sentences: Sequence[str]) -> list[list[str]]:
        if type(self._tokenizer).__name__.startswith("Nllb"):
            sentences = list(map(normalise_nllb_input, sentences))
        with self._tokenizer_lock:
            encoded = self._tokenizer([self._config.prompt + text for text in sentences], verbose=False)
            return [self._tokenizer.convert_ids_to_tokens(ids) for ids in encoded.input_ids]

    def decode(self, tokens: list[str]) -> Translation:
        with self._tokenizer_lock:
            ids = self._tokenizer.convert_tokens_to_ids(tokens)
            if tokens[-1:] != [self._tokenizer.eos_token]:
                return Translation(self._tokenizer.decode(ids, skip_special_tokens=True), "truncated")
            if self._tokenizer.unk_token_id in ids:
                # The token stands for characters that the vocabulary lacks. Skipping it would corrupt a word.
                return Translation(self._tokenizer.decode(ids[:-1]), "unknown-token")
            return Translation(self._tokenizer.decode(ids, skip_special_tokens=True))

    def _translate_sentences(self, sentences: Sequence[str], beam_size: int) -> list[Translation]:
        sources = self.encode(sentences)
        translations = [Translation("", "truncated")] * len(sources)
        indices = [index for index, source in enumerate(sources) if len(source) <= MAX_TOKENS]
        if not indices:
            return translations
        prefix = [self._config.target_token] if self._config.target_token else []
        results = self._translator.translate_batch(
            [sources[index] for index in indices],
            target_prefix=[prefix] * len(indices) if prefix else None,
            beam_size=beam_size,
            max_batch_size=128 if self.device == "cuda" else 32,
            max_input_length=0,
            max_decoding_length=max(_get_max_output_tokens(sources[index]) for index in indices),
            return_end_token=True,
        )
        for index, result in zip(indices, results, strict=True):
            # Apply the limit per sentence, so truncation does not depend on the rest of the batch.
            tokens = result.hypotheses[0][len(prefix) : _get_max_output_tokens(sources[index])]
            translations[index] = self.decode(tokens)
        return translations


def _get_max_output_tokens(source: Sequence[str]) -> int:
    """Return an output length far above that of a valid translation, to stop repetition loops early."""
    return min(MAX_TOKENS - 1, 3 * len(source) + 20)
