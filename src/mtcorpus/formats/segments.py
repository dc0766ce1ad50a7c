"""Read a file of any format as the segments that line alignment counts."""

from pathlib import Path

from mtcorpus.formats.bilingual import read_bilingual
from mtcorpus.formats.plain_text import read_lines
from mtcorpus.formats.registry import detect_format, parse_document


def read_segments(
    path: Path, lang: str | None, encoding: str | None, *, is_source: bool = False
) -> list[str]:
    """Return the lines of a text file, the paragraphs of a document, or one side of a bilingual file."""
    if path.suffix == ".gz" or detect_format(path).name == "plain text":
        return read_lines(path, lang=lang, encoding=encoding)
    source_lang, target_lang = (lang, None) if is_source else (None, lang)
    if bitext := read_bilingual(path, source_lang, target_lang, encoding):
        return list(bitext.sources if is_source else bitext.targets)
    return [line for line in parse_document(path, lang, encoding).text.split("\n") if line.strip()]
