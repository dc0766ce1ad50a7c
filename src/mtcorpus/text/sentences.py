"""Sentence splitting for any language."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

import sentencex

from mtcorpus.text.japanese import split_japanese
from mtcorpus.text.languages import get_base_language

#: sentencex never splits inside a quotation. Longer quotations are split at their inner terminators.
MAX_QUOTATION_CHARACTERS = 400

_WINDOW_SIZE, _WINDOW_OVERLAP = 2000, 20
_QUOTES_TO_SPACES = str.maketrans(dict.fromkeys("\"'‘’‚“”„«»‹›「」『』()（）[]", " "))
_CLOSERS = "\"'’”»›」』)）]"
#: Endings that sentencex mistakes for a sentence boundary, by language.
_FALSE_ENDINGS = {
    # German writes "the 19th" as "der 19.", and capitalises the noun that follows.
    "de": re.compile(
        r"(?i)\b(?:[aiz]u?m|vom|beim|zur|de[mnrs]|die|das|(?:s?ein|ihr|unser)(?:e[mnrs]?)?) \d{1,3}\.\s*$"
    ),
    # Titles before a name: "D. Juan" is Don Juan, or Dom João.
    **dict.fromkeys(("es", "gl", "pt"), re.compile(r"(?<![\w.])(?:D|Dña|Fr|Mr)\.\s*$")),
}
# An apostrophe that starts an elided word, which sentencex would pair with a later one as a quotation.
_ELISION = re.compile(
    r"(?<!\w)['‘](?=(?:\d\d(?:s|er)?|[Tt](?:is|was|were|will|would|ain)|em|till?|cause|cos|bout|neath|tween"
    r"|twixt|gainst|fore|n|ne[mnr]?|[stk]|im|er|ere|ave|ad|e)\b)"
)
_CLAUSE_CONTINUATION = ",;:.)"


def split_sentences(text: str, lang: str) -> list[str]:
    """Return the stripped sentences of `text`. A line feed ends a sentence. Only whitespace is removed."""
    base_lang = get_base_language(lang)
    return [
        sentence
        for line in text.split("\n")
        for segment in (split_japanese(line) if base_lang == "ja" else _split_line(line, base_lang))
        if (sentence := segment.strip())
    ]


def split_paragraphs(paragraphs: Iterable[str], lang: str) -> tuple[list[str], list[int]]:
    """Return the sentences of `paragraphs`, and the index of each non-blank paragraph's first sentence."""
    sentences: list[str] = []
    starts = []
    for paragraph in paragraphs:
        if paragraph_sentences := split_sentences(paragraph, lang):
            starts.append(len(sentences))
            sentences += paragraph_sentences
    return sentences, starts


def _split_line(line: str, lang: str) -> list[str]:
    # A capital letter is the mask, because punctuation or a space would join the preceding sentence.
    masked = _ELISION.sub("X", line) if "'" in line or "‘" in line else line
    is_long = len(line) > MAX_QUOTATION_CHARACTERS
    segments = _split_long_line(masked, lang) if is_long else list(sentencex.segment(lang, masked))
    if masked != line:
        segments = [line[start:end] for start, end in pairwise(accumulate(map(len, segments), initial=0))]
    return _rejoin_segments(segments, lang) if lang in _FALSE_ENDINGS or "]" in line else segments


def _rejoin_segments(segments: list[str], lang: str) -> list[str]:
    sentences: list[list[str]] = []
    for segment in segments:
        if not sentences or not _is_false_boundary(sentences[-1][-1][-20:], segment, lang):
            sentences.append([])
        sentences[-1].append(segment)
    return list(map("".join, sentences))


def _is_false_boundary(left: str, right: str, lang: str) -> bool:
    # sentencex treats `[2011]` after any full stop as a footnote mark that ends the sentence.
    if left.rstrip().endswith("]"):
        next_character = right.lstrip()[:1]
        return next_character.islower() or next_character in _CLAUSE_CONTINUATION
    return lang in _FALSE_ENDINGS and bool(_FALSE_ENDINGS[lang].search(left))


def _split_long_line(line: str, lang: str) -> list[str]:
    segments: list[str] = []
    for segment in _split_at_offsets(line, _find_sentence_ends(line, lang)):
        is_long = len(segment) > MAX_QUOTATION_CHARACTERS
        ends = _find_sentence_ends(segment.translate(_QUOTES_TO_SPACES), lang) if is_long else ()
        segments += _split_at_offsets(segment, ends)
    return segments


def _find_sentence_ends(line: str, lang: str) -> Iterator[int]:
    """Yield the end offsets of all sentences but the last. Windowed, because sentencex can be quadratic."""
    start = 0
    while True:
        is_last = start + _WINDOW_SIZE >= len(line)
        sentences = sentencex.segment(lang, line[start : start + _WINDOW_SIZE])
        for sentence in sentences[:-1]:
            yield start + len(sentence.rstrip())
            start += len(sentence)
        if is_last:
            return
        if len(sentences) < 2:
            start += _WINDOW_SIZE - _WINDOW_OVERLAP


def _split_at_offsets(line: str, ends: Iterable[int]) -> Iterator[str]:
    """Split `line` at `ends`. Closing quotes and brackets stay with the preceding sentence."""
    start = 0
    for end in ends:
        if end > start:
            while end < len(line) and line[end] in _CLOSERS:
                end += 1
            yield line[start:end]
            start = end
    yield line[start:]
