"""Batched inference with a decoder-only model, through its chat template."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

import ctranslate2
import langcodes
from jinja2 import TemplateError

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Translation
from mtcorpus.engines.offline.device import load_on_device
from mtcorpus.engines.services.chat import render_prompt
from mtcorpus.engines.services.response_parsing import extract_translation
from mtcorpus.text.languages import Pair

# A user message, because small models answer the text if the instruction is a system prompt.
# Never edit it: the store key omits a default prompt, so two prompts would share a shelf.
DEFAULT_PROMPT = (
    "Translate the following text from {source} into {target}. Reply with the translation only.\n"
    "{source}: {text}\n{target}:"
)
#: The limit of the prompt, and of the output. Their sum fits the context of Llama 2, the shortest supported.
MAX_TOKENS = 2048
#: Above this size of model.bin, an attention cache per core would take more memory than the weights.
_LARGE_MODEL_BYTES = 10**9


class DecoderOnlyModel:
    """A Llama, Mistral, Qwen or Gemma model, loaded for one language pair."""

    def __init__(self, directory: Path, tokenizer: Any, pair: Pair, prompt: str | None, device: str) -> None:
        self._tokenizer, self._tokenizer_lock = tokenizer, threading.Lock()
        self._pair, self._prompt = pair, prompt or DEFAULT_PROMPT
        if "source_lang_code" in str(tokenizer.chat_template) and prompt:
            raise UserError("This model's chat template has its own instruction. Remove 'prompt'.")
        # Models differ in which special token ends a turn, and none belongs in a translation.
        self._end_tokens = {
            token_id: token.content
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content != "<unk>"
        }
        self._prefix = _get_common_prefix([self.encode("A"), self.encode("1")])
        # Vocabularies split other scripts into more tokens, down to one per byte.
        self._tokens_per_byte = 1 if langcodes.Language.get(pair.target).maximize().script == "Latn" else 4
        is_large = (directory / "model.bin").stat().st_size > _LARGE_MODEL_BYTES
        self._generator = load_on_device(
            ctranslate2.Generator,
            directory,
            device,
            lambda generator: generator.generate_batch([[tokenizer.eos_token]], max_length=2),
            is_large,
        )
        self.device: str = self._generator.device
        # A decoding step reads all weights whatever the batch size, so only memory favours small batches.
        self._batch_size = 32 if is_large else 64

    def render_chat(self, text: str) -> str:
        """Return the model's input for the source `text`, with the special tokens of its chat template."""

        def render(**contents: Any) -> str:
            messages = [{"role": role, "content": content} for role, content in contents.items()]
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            # Some templates insert today's date, which would make the output depend on the day.
            return str(self._tokenizer.apply_chat_template(messages, date_string="26 Jul 2024", **options))

        system, user = render_prompt(self._prompt, text, self._pair)
        try:
            if "source_lang_code" in str(self._tokenizer.chat_template):  # TranslateGemma
                codes = {"source_lang_code": self._pair.source, "target_lang_code": self._pair.target}
                return render(user=[{"type": "text", "text": text, **codes}])
            # A template without a system role either raises an error or omits the message.
            with suppress(TemplateError):
                if system and system.strip() in (chat := render(system=system, user=user)):
                    return chat
            return render(user=f"{system}\n\n{user}" if system else user)
        except (TemplateError, ValueError) as error:
            raise UserError(
                f"The model's chat template fails for {self._pair.source} to {self._pair.target}: {error}"
            ) from error

    def encode(self, text: str) -> list[str]:
        with self._tokenizer_lock:
            ids = self._tokenizer(self.render_chat(text), add_special_tokens=False, verbose=False).input_ids
            return list(self._tokenizer.convert_ids_to_tokens(ids))

    def get_max_output_tokens(self, text: str) -> int:
        """Return an output length far above that of a valid translation, to stop repetition loops early."""
        return min(MAX_TOKENS, self._tokens_per_byte * len(text.encode()) + 32)

    def decode(self, ids: list[int], source: str) -> Translation:
        # Apply the limit per text, so truncation does not depend on the rest of the batch.
        ids = ids[: self.get_max_output_tokens(source)]
        is_complete = bool(ids) and ids[-1] in self._end_tokens
        with self._tokenizer_lock:
            response = self._tokenizer.decode(ids[:-1] if is_complete else ids)
        if not is_complete:
            return Translation(response, "truncated")
        if "<unk>" in response and "<unk>" not in source:
            return Translation(response, "unknown-token")
        return Translation(*extract_translation(response, source))

    def translate(self, texts: Sequence[str], beam_size: int) -> list[Translation]:
        translations = [Translation("", "truncated")] * len(texts)
        prompts = {}
        for index, text in enumerate(texts):
            if any(token in text for token in self._end_tokens.values()):
                # The tokenizer would read the text as the end of the turn.
                translations[index] = Translation("", "rejected")
            elif len(tokens := self.encode(text)) <= MAX_TOKENS:
                prompts[index] = tokens
        if not prompts:
            return translations
        # CTranslate2 computes the attention cache of a static prompt once.
        prefix = _get_common_prefix([self._prefix, *(tokens[:-1] for tokens in prompts.values())])
        results = self._generator.generate_batch(
            [tokens[len(prefix) :] for tokens in prompts.values()],
            static_prompt=prefix,
            include_prompt_in_result=False,
            beam_size=beam_size,
            # With a penalty, the search stops once any `beam_size` hypotheses end, even if the best has not.
            length_penalty=0,
            max_batch_size=self._batch_size,
            max_length=max(self.get_max_output_tokens(texts[index]) for index in prompts),
            end_token=list(self._end_tokens),
            return_end_token=True,
        )
        for index, result in zip(prompts, results, strict=True):
            translations[index] = self.decode(result.sequences_ids[0], texts[index])
        return translations


def _get_common_prefix(token_lists: list[list[str]]) -> list[str]:
    columns = zip(*token_lists, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
