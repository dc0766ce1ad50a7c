"""Extraction of the translation from a chat model's response."""

import re

from mtcorpus.engines.base import Problem
from mtcorpus.text.chat_artifacts import is_continuation, is_refusal, strip_control_tokens, strip_preamble

_THINK_TAG = r"(?:think|thinking|thought|reasoning)"
_REASONING = re.compile(rf"\A.*(?:</{_THINK_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>)", re.S | re.I)
_REASONING_START = re.compile(rf"<{_THINK_TAG}>|\[THINK\]|<\|channel\|>", re.I)
_CODE_FENCE = re.compile(r"^```\w*$", re.M)
_AFFIRMATION = r"(?:(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely)[,.!]+\s*)"
_HERE_IS = r"(?:here(?:['’]s| is)|below is) "
_TRANSLATION = r"(?:translation|translated text|translated sentence|übersetzung|traduction|traducción)"
_LANGUAGE = r"(?:english|german|french|spanish|japanese|chinese)"
_LABELS = [
    rf"{_AFFIRMATION}?{_HERE_IS}[^:\n.!?]{{0,60}}(?:translat|{_LANGUAGE})[^:\n]{{0,300}}",
    rf"{_AFFIRMATION}?(?:the |my )?(?:\w+ )?{_TRANSLATION}(?: (?:of|in|into|to|is)\b[^:\n]*)?",
    rf"{_AFFIRMATION}?(?:the|this) (?:\w+ )?(?:sentence|text|phrase|message)\b[^:\n]*translate[sd][^:\n]*",
    rf"{_AFFIRMATION}here (?:you go|you are|it is)",
    rf"(?:in )?{_LANGUAGE}",
    rf"(?:hier ist die|voici la|aquí está la) {_TRANSLATION}[^:\n]*|翻訳|翻译",
]
_LABEL = re.compile(rf"[*#\s]{{0,6}}(?:{'|'.join(_LABELS)})\**[:：]\**\s*", re.I)
_TRAILING_NOTE = re.compile(
    r"(?:\n[(*\[_ -]{0,6}| [(\[])(?:(?:(?:translator['’]s |translation )?notes?|explanation)\**:"
    r"|let me know if|i hope (?:this|that) helps|would you like me to).*",
    re.I | re.S,
)
# Apologies are common in fictional dialogue, so a refusal must mention the task.
_REFUSAL = re.compile(
    r"\bas an ai\b|\b(?:i am|i['’]m) (?:an ai|a (?:large )?language model)\b"
    r"|\bi(?: can ?not| can['’]t| won['’]t| will not| must decline to|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:translate|provide (?:a|the|that|this) translation"
    r"|(?:assist|help|comply)(?: you)? with (?:that|this|your|the) ?"
    r"(?:request|translation|content|text|[.!]|$)"
    r"|(?:assist|help)(?: you)? (?:with |in )?translat"
    r"|(?:fulfill?|process|complete) (?:that|this|your) request)"
    r"|\b(?:provide|share|give me) the (?:\w+ ){0,2}(?:text|sentence|message)\b[^.\n]{0,40}translat",
    re.I,
)
#: Bounds on a translation, in UTF-8 bytes per source byte. Hindi to English has about 0.4.
_MIN_SIZE_RATIO, _MAX_SIZE_RATIO = 0.25, 6
#: The size ratio of a shorter source varies too much to show that its translation is incomplete.
_MIN_ABRIDGED_BYTES = 400
_QUOTED = re.compile(r'["“„«]([^"“”„«»]*)["”“»]')
_DIALOGUE_MARK = re.compile(r"""["“”„«»‘「」『』〝〟]|^['—–―-]""")


def extract_translation(response: str, source: str) -> tuple[str, Problem | None]:
    """Strip reasoning, control tokens, preamble and notes from `response`. Return the text and its problem.

    Text that may translate a part of `source` is kept. An ambiguous response is returned
    unchanged, with a problem.
    """
    text = response if _REASONING_START.search(source) else _REASONING.sub("", response)
    if _REASONING_START.search(text) and not _REASONING_START.search(source):
        return response, "truncated"
    text = strip_control_tokens(_CODE_FENCE.sub("", text), source)
    text = _strip_boilerplate(strip_preamble(text, source), source)
    if _has_refusal_phrase(text, source) or is_refusal(text, source):
        return response, "refused"
    line_count = sum(1 for line in text.splitlines() if line.strip())
    is_too_long = len(text.encode()) > _MAX_SIZE_RATIO * len(source.encode()) + 80
    if line_count > source.count("\n") + 1 or is_too_long or (response.strip() and not text):
        return response, "commentary"
    return text, None


def extract_passage_translation(response: str, source: str) -> tuple[str, Problem | None]:
    """Like `extract_translation`, for a `source` of several sentences with one paragraph per line.

    Only the first and the surplus lines are inspected, because phrases of a refusal or a note occur in
    the body of a long text.
    """
    text = response if _REASONING_START.search(source) else _REASONING.sub("", response)
    text = _CODE_FENCE.sub("", strip_control_tokens(text, source))
    lines, paragraphs = [line for line in text.splitlines() if line.strip(" -")], source.split("\n")
    size_ratio = len(text.encode()) / len(source.encode())
    is_unfinished = _REASONING_START.search(text) and not _REASONING_START.search(source)
    if len(lines) <= 1 or is_unfinished or not _MIN_SIZE_RATIO <= size_ratio <= _MAX_SIZE_RATIO:
        text, problem = extract_translation(response, source)
        is_abridged = size_ratio < _MIN_SIZE_RATIO and len(source.encode()) >= _MIN_ABRIDGED_BYTES
        return text, problem or ("truncated" if text and is_abridged else None)
    if is_refusal(lines[0], paragraphs[0]) or (_REFUSAL.match(lines[0]) and len(lines) < len(paragraphs)):
        return response, "refused"
    has_preamble_line = _is_label(lines[0]) and (
        len(lines) > len(paragraphs) or paragraphs[0][-1] not in ":："
    )
    lines[0] = "" if has_preamble_line else _strip_label(lines[0], paragraphs[0])
    lines = list(filter(None, lines))
    notes = (index for index, line in enumerate(lines) if _TRAILING_NOTE.match(f"\n{line}"))
    return "\n".join(lines[: next((index for index in notes if index >= len(paragraphs)), None)]), None


def _has_refusal_phrase(text: str, source: str) -> bool:
    """Return True if `text` has a refusal that is neither in `source` nor a part of its dialogue."""
    if not (refusal := _REFUSAL.search(text)) or _REFUSAL.search(source):
        return False
    return not (_DIALOGUE_MARK.search(source) and _DIALOGUE_MARK.search(text[: refusal.start()]))


def _strip_label(line: str, source: str) -> str:
    return _strip_boilerplate(strip_preamble(line, source), source)


def _is_label(line: str) -> bool:
    # A label is removed only if text follows it. The source is a placeholder, because it may have a colon.
    return _strip_label(f"{line} _", "_") == "_"


def _strip_boilerplate(text: str, source: str) -> str:
    def is_added(fragment: str, punctuation: str) -> bool:
        """Return True if `fragment` has a line break that `source` lacks, or `source` lacks `punctuation`."""
        return ("\n" in fragment and "\n" not in source) or not any(mark in source for mark in punctuation)

    if (label := _LABEL.match(text)) and is_added(label[0], ":："):
        remainder = text[label.end() :]
        if "\n" in label[0] or not is_continuation(remainder, source):
            text = remainder
    if (note := _TRAILING_NOTE.search(text)) and is_added(note[0], "([（［\n"):
        text = text[: note.start()].strip()
    if text.startswith("**") and text.endswith("**") and "*" not in source:
        text = text.strip("*")
    if (quoted := _QUOTED.fullmatch(text)) and not _DIALOGUE_MARK.search(source):
        text = quoted[1]
    return text.strip()
