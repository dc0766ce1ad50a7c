"""Read a two-language table in xlsx, CSV or TSV."""

from mtcorpus.common.console import print_note
from mtcorpus.formats.bilingual_table import parse_bilingual_rows
from mtcorpus.formats.column_roles import Columns
from mtcorpus.formats.document import Bitext, InputFile, UnsupportedFormatError
from mtcorpus.formats.tables import MissingColumnError, read_columns, read_headerless_rows
from mtcorpus.text.languages import get_base_language, get_language_name
from mtcorpus.text.wrapping import SENTENCE_END

_ROLE_NAMES = (
    *("source", "source text", "source segment", "src", "original", "original text", "ST", "原文"),
    *("target", "translation"),
)
_COMMON_TAGS = "en en-US en-GB ar cs de es fr he it ja ko nl pl pt ru sv tr uk zh"
_ENGLISH_VARIANTS = ("US", "UK", "United States", "United Kingdom")
#: A first row with a longer cell is data, not a header.
_MAX_NAME_CHARACTERS = 40


def read_spreadsheet(file: InputFile) -> Bitext:
    try:
        columns = read_side_columns(file)
        bitext = parse_bilingual_rows([tuple(columns), *zip(*columns.values(), strict=True)])
    except MissingColumnError:
        bitext = _read_headerless_table(file)
    if not bitext:
        raise UnsupportedFormatError(
            f"{file.path} is a table, but not one of two languages. Give it a header with the columns "
            "'source' and 'target', or read it with `mtcorpus import`."
        )
    return bitext


def read_side_columns(file: InputFile) -> Columns:
    """Return the columns under the header that names a role or a language."""
    requested_tags = [tag for tag in (file.lang, file.target_lang) if tag]
    tags = [*requested_tags, *map(get_base_language, requested_tags), *_COMMON_TAGS.split()]
    language_names = [*map(get_language_name, tags), *(f"English ({name})" for name in _ENGLISH_VARIANTS)]
    qualified_names = [f"source ({name})" for name in (*tags, *language_names)]
    key_names = [*_ROLE_NAMES, *qualified_names, *tags, *language_names]
    return read_columns(file.path, key_names, file.encoding, langs=(file.lang, file.target_lang))


def _read_headerless_table(file: InputFile) -> Bitext | None:
    """Read a table whose first row cannot be a header. Its text columns must differ in language."""
    rows = read_headerless_rows(file.path, file.encoding, (file.lang, file.target_lang))
    first_cells = [cell.strip() for row in rows[:1] for cell in row]
    sentence_count = sum(
        len(cell) > _MAX_NAME_CHARACTERS or bool(SENTENCE_END.search(cell)) for cell in first_cells
    )
    if sentence_count < 2 or not (bitext := parse_bilingual_rows(rows)):
        return None
    print_note(f"{file.path} has no header. Its columns are {bitext.source_lang} and {bitext.target_lang}.")
    return bitext
