"""Find outputs in another language than the target language."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mtcorpus.text.languages import detect_languages, get_base_language, is_detectable

_MIN_PROSE_CHARACTERS = 20
#: The detector assigns lists of names to arbitrary languages.
_MAX_CAPITALISED_SHARE = 0.5
#: The detector takes Chinese with traditional characters or a Japanese name for Japanese.
_MIN_HIRAGANA_SHARE = 0.2
_HIRAGANA = re.compile("[ぁ-ん]")
#: Above this share of confirmed outputs in one wrong language, short outputs in it need no confirmation.
_FREQUENT_SHARE = 0.05
#: Languages that the detector confuses, even in long texts.
_CONFUSABLE_LANGUAGES = [
    set(languages.split())
    for languages in (
        "bs hr sr sh",
        "id ms",
        "no nb nn",
        "gl es",
        "gl pt",
        "en sco",
        "xh zu",
        "rn rw",
        "bo dz",
    )
]
#: Most English sentences have one of these words, and the search is much faster than detection.
_ENGLISH_WORD = re.compile(" (?:the|and|that|this|with|you|are|it|from) ")
# URLs, handles, tags and tokens with digits say nothing about the language.
_NON_PROSE = re.compile(r"[!-~]*[/@#_=\d][!-~]*")
_WORD = re.compile(r"[^\s!-&(-@“”„«»]+")


def find_wrong_language_lines(
    batches: Iterable[Sequence[str]], sources: Sequence[str], lang: str
) -> dict[int, str]:
    """Return the detected language of each output that is not in `lang`, by line index.

    `batches` contain one output per line of `sources`. The result is empty if `lang` is not detectable.
    """
    is_supported = is_detectable(lang)
    base_lang = get_base_language(lang)
    accepted = {base_lang}.union(*(group for group in _CONFUSABLE_LANGUAGES if base_lang in group))
    candidates: dict[int, str] = {}
    confirmed: dict[int, str] = {}
    offset = 0
    for outputs in batches:
        lines = [
            line
            for line, output in enumerate(outputs if is_supported else (), offset)
            if not (base_lang == "en" and _ENGLISH_WORD.search(output))
        ]
        tags = detect_languages([outputs[line - offset] for line in lines], lang)
        for line, tag in zip(lines, tags, strict=True):
            if tag and get_base_language(tag) not in accepted:
                candidates[line] = tag
                if _is_confirmed(outputs[line - offset], sources[line], tag, lang):
                    confirmed[line] = tag
        offset += len(outputs)
    counts = Counter(confirmed.values())
    frequent = {line: tag for line, tag in candidates.items() if counts[tag] > _FREQUENT_SHARE * offset}
    return confirmed | frequent


def _is_confirmed(output: str, source: str, detected_lang: str, lang: str) -> bool:
    """Return True if both halves of the prose that `output` adds to `source` are in `detected_lang`.

    A single detection mistakes some French sentences for English, and some Russian ones for Serbian.
    """
    source_words = set(_WORD.findall(source.casefold()))
    words = [
        word for word in _WORD.findall(_NON_PROSE.sub(" ", output)) if word.casefold() not in source_words
    ]
    prose = " ".join(words)
    capitalised_count = sum(word[0].isupper() for word in words)
    if len(prose) < _MIN_PROSE_CHARACTERS or capitalised_count > _MAX_CAPITALISED_SHARE * len(words):
        return False
    if detected_lang == "ja" and len(_HIRAGANA.findall(prose)) < _MIN_HIRAGANA_SHARE * len(prose):
        return False
    middle = prose.rfind(" ", len(prose) // 3, len(prose) // 2 + 3)
    middle = middle if middle > 0 else len(prose) // 2
    return detect_languages([prose[:middle], prose[middle:]], lang) == [detected_lang] * 2
