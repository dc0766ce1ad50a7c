"""Function words, which are also the stop words."""

from functools import cache
from pathlib import Path

from mtcorpus.text.languages import get_base_language


@cache
def function_words(lang: str) -> frozenset[str]:
    """Return the function words of a language.

    Args:
        lang: Language tag. English uses the bundled list; other languages use stopwords-iso.

    Returns:
        Lower-case tokens. The set is empty if the language has no list.
    """
    lang = get_base_language(lang)
    if lang == "en":
        lines = (Path(__file__).parent / "data" / "function-words-en.txt").read_text("utf-8").splitlines()
        return frozenset(word for line in lines if not line.startswith("#") for word in line.split())

    import stopwordsiso

    stop_words = stopwordsiso.stopwords({"nb": "no", "nn": "no", "fil": "tl"}.get(lang, lang))
    return frozenset(word.lower() for word in stop_words if word[:1].isalpha())
