"""Passages: the paragraphs or works that a language model translates in one request each."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Engine
from mtcorpus.engines.services.chat import Chat
from mtcorpus.formats.document import Work
from mtcorpus.text.languages import get_base_language
from mtcorpus.text.normalise import normalise_text
from mtcorpus.translation.batches import MAX_TEXT_CHARACTERS

_UNSPACED_LANGUAGES = {"ja", "zh", "yue", "lzh"}
#: Few tokenizers average more UTF-8 bytes per token, so a lower `max_tokens` truncates the response.
_MAX_BYTES_PER_TOKEN = 5


class Passage(NamedTuple):
    #: The request's text, with one paragraph per line. It is the source in the store, so its form is fixed.
    text: str
    sentences: list[str]
    #: The index of each sentence among the sentences of all works.
    sentence_indices: list[int]


def uses_passages(engine: Engine) -> bool:
    return isinstance(engine, Chat) and engine.unit != "sentence"


def make_passages(
    engines: Mapping[str, Engine], works: Sequence[Work], lang: str
) -> dict[str, list[Passage]]:
    """Return the passages of `works`, in language `lang`, for each engine whose `unit` is not "sentence"."""
    separator = "" if get_base_language(lang) in _UNSPACED_LANGUAGES else " "
    passages_by_label = {}
    for label, engine in engines.items():
        if not (isinstance(engine, Chat) and uses_passages(engine)):
            continue
        if engine.unit == "paragraph" and not any(work.paragraph_starts for work in works):
            print_note(f"The sources mark no paragraphs, so '{label}' translates each line on its own.")
        passages, offset = list[Passage](), 0
        for work in works:
            passages += _split_work(work, offset, engine, separator)
            offset += len(work.sentences)
        required_tokens = max(len(passage.text.encode()) for passage in passages) // _MAX_BYTES_PER_TOKEN
        if engine.max_tokens and engine.max_tokens < required_tokens:
            raise UserError(
                f"The longest {engine.unit} needs over {required_tokens:,} tokens, but '{label}' has "
                f"max_tokens = {engine.max_tokens}. Raise or remove it, or lower max_characters."
            )
        passages_by_label[label] = passages
    return passages_by_label


def _split_work(work: Work, offset: int, engine: Chat, separator: str) -> Iterator[Passage]:
    """Yield passages of whole paragraphs. Only a paragraph over the size limit is split between sentences."""
    max_characters, sentence_count = engine.max_characters or MAX_TEXT_CHARACTERS, len(work.sentences)
    # `work.sentences` may be truncated. Without paragraph boundaries, each line is a paragraph.
    starts = [start for start in work.paragraph_starts or range(sentence_count) if start < sentence_count]
    text, sentences, indices = "", list[str](), list[int]()
    for start, stop in pairwise([*starts, sentence_count]):
        numbered = enumerate(map(normalise_text, work.sentences[start:stop]), offset + start)
        paragraph = {index: sentence for index, sentence in numbered if sentence}
        for position, (index, sentence) in enumerate(paragraph.items()):
            joiner = separator if position else "\n"
            next_text = sentence if position else separator.join(paragraph.values())
            is_full = len(text) + len(joiner) + len(next_text) > max_characters
            if text and (is_full or (not position and engine.unit == "paragraph")):
                yield Passage(text, sentences, indices)
                text, sentences, indices = "", [], []
            text += (joiner if text else "") + sentence
            sentences.append(sentence)
            indices.append(index)
    if text:
        yield Passage(text, sentences, indices)
