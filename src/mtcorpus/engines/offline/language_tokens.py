"""Language selection per model family. Codes are validated because models accept wrong ones silently."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import langcodes
import regex

from mtcorpus.common.errors import UserError
from mtcorpus.text.languages import Pair, get_base_language, get_language_name

T5_LANGUAGES = ("en", "de", "fr", "ro")
#: NLLB's codes for the languages where matching by language and script finds no code, or the wrong one.
_NLLB_CODE_BY_TAG = {
    "ak-Latn": "twi_Latn",  # `tw` is standardised to `ak`.
    "az-Arab": "azb_Arab",
    "fa-Arab-AF": "prs_Arab",
    "ff-Latn": "fuv_Latn",
    "ps-Arab": "pbt_Arab",
    "qu-Latn": "quy_Latn",
    "tmh-Latn": "taq_Latn",
    "tmh-Tfng": "taq_Tfng",
}


@dataclass(frozen=True)
class LanguageTokenConfig:
    """How a model is given its language pair.

    Attributes:
        prompt: Prefix for each sentence.
        source_code: The tokenizer's code for the source language.
        target_token: The forced first token of the output.
    """

    prompt: str = ""
    source_code: str = ""
    target_token: str = ""


def make_language_token_config(tokenizer: Any, pair: Pair) -> LanguageTokenConfig:
    family, vocabulary = type(tokenizer).__name__, tokenizer.get_vocab()

    def find_tokens(pattern: str) -> dict[str, str]:
        return {match[1]: token for token in vocabulary if (match := regex.fullmatch(pattern, token))}

    def get_token(codes: dict[str, str], lang: str) -> str:
        return codes[find_language_code(lang, codes)]

    if family.startswith("Marian"):
        codes = find_tokens(r">>(\w+)<<")
        return LanguageTokenConfig(f"{get_token(codes, pair.target)} " if codes else "")
    if family.startswith("M2M100"):
        codes = dict(tokenizer.lang_code_to_token)
        return LanguageTokenConfig("", find_language_code(pair.source, codes), get_token(codes, pair.target))
    if family.startswith(("Nllb", "MBart50")):
        pattern = r"([a-z]{3}_[A-Z][a-z]{3})" if family.startswith("Nllb") else r"([a-z]{2})_[A-Z]{2}"
        codes = find_tokens(pattern)
        return LanguageTokenConfig("", get_token(codes, pair.source), get_token(codes, pair.target))
    if codes := find_tokens(r"<2([a-z]\w+)>"):
        return LanguageTokenConfig(f"{get_token(codes, pair.target)} ")
    source, target = map(get_base_language, pair)
    if not (family.startswith("T5") and source in T5_LANGUAGES and target in T5_LANGUAGES):
        raise UserError(
            f"This model is not known to translate {pair.source} to {pair.target}. "
            "Use a Marian, M2M100, NLLB, mBART or MADLAD model, "
            "or set 'prompt' to the prefix that the model was trained with."
        )
    return LanguageTokenConfig(f"translate {get_language_name(source)} to {get_language_name(target)}: ")


def find_language_code(lang: str, codes: Collection[str]) -> str:
    """Return the code in `codes` for the language of `lang`, preferring the same script."""
    requested = _parse_language_and_script(lang)
    tag = f"{requested[0]}-{requested[1]}"
    for key in f"{tag}-{langcodes.Language.get(lang).territory}", tag:
        if (nllb_code := _NLLB_CODE_BY_TAG.get(key, "")) in codes:
            return nllb_code
    parsed_codes = {
        code: _parse_language_and_script(code) for code in sorted(codes) if langcodes.tag_is_valid(code)
    }
    for code, (language, script) in parsed_codes.items():
        if (language, script) == requested:
            return code
    same_language = [code for code, (language, _) in parsed_codes.items() if language == requested[0]]
    if same_language and not langcodes.Language.get(lang).script:
        return same_language[0]
    raise UserError(f"This model has no code for the language '{lang}'. Choose a model that covers it.")


def _parse_language_and_script(code: str) -> tuple[str | None, str | None]:
    language = langcodes.Language.get(code).prefer_macrolanguage().maximize()
    # Models use either `no` or `nb` (Bokmål) for Norwegian.
    return "no" if language.language == "nb" else language.language, language.script
