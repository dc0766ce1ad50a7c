"""Read the aligned segments of a bilingual file in any format."""

from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.formats.bitext import score_tag_match
from mtcorpus.formats.document import Bitext, InputFile, UnsupportedFormatError
from mtcorpus.formats.registry import detect_format
from mtcorpus.text.languages import standardise_tag


def read_bilingual(
    path: str | Path,
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str | None = None,
) -> Bitext | None:
    """Read XLIFF, TMX, PO, or a two-language table in docx, xlsx, CSV or TSV.

    Args:
        path: The file.
        source_lang: The source language. If it is the file's target language, the sides are swapped.
        target_lang: The target language. Required for a TMX file with several target languages.
        encoding: Encoding of a PO, CSV or TSV file. If None, it is the declared or detected one.

    Returns:
        The languages and segments, or None if the file is not bilingual.

    Raises:
        UserError: The file is missing, too large or corrupt, or it lacks a requested language.
    """
    path = Path(path)
    source_lang = source_lang and standardise_tag(source_lang)
    target_lang = target_lang and standardise_tag(target_lang)
    file_format = detect_format(path)
    if not file_format.is_bilingual:
        return None
    try:
        bitext = file_format.read_file(
            InputFile(path, source_lang, encoding, target_lang, is_single_side=False)
        )
    except UnsupportedFormatError:
        return None
    if not isinstance(bitext, Bitext):
        return None

    def score_direction(candidate: Bitext) -> int:
        source_score = score_tag_match(candidate.source_lang, source_lang)
        return source_score * score_tag_match(candidate.target_lang, target_lang)

    swapped = Bitext(bitext.target_lang, bitext.source_lang, bitext.targets, bitext.sources)
    selected = max(bitext, swapped, key=score_direction)
    if not score_direction(selected):
        raise UserError(
            f"{path} translates '{bitext.source_lang}' into '{bitext.target_lang}', not "
            f"'{source_lang or 'any'}' into '{target_lang or 'any'}'. Correct the languages."
        )
    indices = [index for index, source in enumerate(selected.sources) if source]
    return Bitext(
        source_lang or selected.source_lang,
        target_lang or selected.target_lang,
        [selected.sources[index] for index in indices],
        [selected.targets[index] for index in indices],
    )
