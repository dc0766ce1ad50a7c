"""Find what a chat model adds to a translation in any language: control tokens, preambles and refusals.

A phrase counts only if the source has no counterpart, because a text may itself be about translation.
"""

import functools
import re
from collections.abc import Collection

from mtcorpus.text.chat_phrases import APOLOGY, HERE_IS, INABILITY, REQUEST, SELF_DESCRIPTION, TRANSLATE

_END_TOKEN = (
    r"<[|｜](?:im_end|eot_id|eom_id|eot|end|endoftext|end_of_text|end_of_turn|end▁of▁sentence|return|eos"
    r"|END_OF_TURN_TOKEN|END_RESPONSE|endofturn|user)[|｜]>|<end_of_turn>|</s>|<eos>|\[\|endofturn\|\]|<turn\|>"
)
_OTHER_TOKEN = (
    r"(?:<\|im_start\|>|<start_of_turn>) ?(?:assistant|model)?|<\|start_header_id\|>\w*<\|end_header_id\|>"
    r"|<[|｜][\w▁]{1,40}[|｜]>|<s>|<bos>|<pad>|\[/?INST\]"
)
#: An RE2 pattern, to be matched ignoring case, that every output with an artifact matches.
CANDIDATE_PATTERN = rf"<|```|\[[/|I]|{TRANSLATE}|{APOLOGY}|{SELF_DESCRIPTION}|^[^:：]{{2,24}}[:：]"

_CLAUSE = re.compile(r"([^.!。！:：`(（]{1,160})(?:([:：])(?![/\d]{2})\**\s*|[.!]\s+|[。！]\s*)")
_CLAUSE_END = re.compile(r"[.!?]+(?!\w)|[。！？]+")
_SPEECH_START = re.compile(r"""\s*["'“”„«»‘「『—–―]""")
# An interjection, such as "Of course!", may precede a preamble.
_MAX_INTERJECTION_CHARACTERS = 20
_MAX_LABEL_WORDS = 4
_MAX_LABEL_BYTES = 50
# A refusal is stated at the start of a response.
_REFUSAL_PREFIX_CHARACTERS = 240


@functools.cache
def _compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _has_phrase(text: str, *patterns: str) -> bool:
    return any(_compile_pattern(pattern).search(text) for pattern in patterns)


def _is_quoted_speech(output: str, source: str) -> bool:
    """Return True if `output` and `source` both open with a quotation mark or a dialogue dash."""
    return bool(_SPEECH_START.match(output) and _SPEECH_START.match(source))


def strip_control_tokens(output: str, source: str) -> str:
    """Remove the control tokens and enclosing code fence that `source` lacks, and all text after the turn."""
    for token in re.finditer(_END_TOKEN, output):
        if token[0] not in source:
            output = output[: token.start()]
            break
    output = re.sub(_OTHER_TOKEN, lambda token: token[0] if token[0] in source else "", output).strip()
    return output if "`" in source else output.removeprefix("```").removesuffix("```").strip()


def strip_preamble(output: str, source: str, language_names: Collection[str] = ()) -> str:
    """Remove an introduction such as "Hier ist die Übersetzung:" from the start of `output`.

    `language_names` are the case-folded names of the output's language, which count as labels.
    """
    end = _find_preamble_end(output, source, language_names) if source else 0
    if not end or _has_phrase(source, TRANSLATE) or _is_quoted_speech(output, source):
        return output
    remainder = output[end:]
    if not remainder or is_continuation(remainder, source):
        return output
    # Otherwise the introduction is part of a longer commentary, which `is_commentary` reports.
    return output if _has_phrase(remainder, TRANSLATE) or _is_longer(remainder, source) else remainder


def _find_preamble_end(output: str, source: str, language_names: Collection[str]) -> int:
    start = 0
    while start <= _MAX_INTERJECTION_CHARACTERS and (clause := _CLAUSE.match(output, start)):
        label = clause[1].strip("*#[] ").casefold()
        mentions_translation = _has_phrase(label, TRANSLATE)
        is_preamble = mentions_translation and _has_phrase(label, HERE_IS)
        # A preamble adds a line, a colon or a sentence to those of the source.
        if is_preamble and "\n" in clause[0] and "\n" not in source:
            return clause.end()
        if clause[2]:
            is_short = len(label.split()) <= _MAX_LABEL_WORDS and len(label.encode()) <= _MAX_LABEL_BYTES
            is_label = is_preamble or label in language_names or (mentions_translation and is_short)
            return clause.end() if is_label and _count_colons(output) > _count_colons(source) else 0
        if is_preamble:
            return clause.end() if len(_CLAUSE_END.findall(output)) > len(_CLAUSE_END.findall(source)) else 0
        start = clause.end()
    return 0


def is_commentary(output: str, source: str) -> bool:
    """Return True if `output` discusses the translation of `source`, or continues after a code fence."""
    if not source:
        return False
    if "```" in output and "`" not in source:
        return True
    return (
        _is_longer(output, source) and _has_phrase(output, TRANSLATE) and not _has_phrase(source, TRANSLATE)
    )


def is_continuation(remainder: str, source: str) -> bool:
    """Return True if `remainder`, the text after a label, continues the label's sentence in lower case."""
    return remainder[:1].islower() and not source[:1].islower()


def _is_longer(output: str, source: str) -> bool:
    """Return True if `output` is longer than translations of `source` usually are, in any script."""
    return len(output.encode()) > 2 * len(source.encode()) + 40


def is_refusal(output: str, source: str) -> bool:
    """Return True if `output` declines to translate `source`."""
    prefix = output[:_REFUSAL_PREFIX_CHARACTERS]
    if not source or _is_quoted_speech(output, source) or not _has_phrase(prefix, INABILITY):
        return False
    if _has_phrase(prefix, TRANSLATE) and not _has_phrase(source, TRANSLATE, INABILITY):
        return True
    if _has_phrase(prefix, SELF_DESCRIPTION) and not _has_phrase(source, SELF_DESCRIPTION, INABILITY):
        return True
    # Apologies are common in dialogue, so all three phrases must be present, and none in the source.
    phrases = APOLOGY, INABILITY, REQUEST
    return all(_has_phrase(prefix, phrase) for phrase in phrases) and not _has_phrase(source, *phrases)


def _count_colons(text: str) -> int:
    return text.count(":") + text.count("：")
