"""Read the files that contain both sources and translations: tables, WMT XML and bilingual files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.formats.bilingual import read_bilingual
from mtcorpus.formats.bilingual_table import find_source_name
from mtcorpus.formats.column_roles import GROUP_COLUMNS, find_column, select_translation_columns
from mtcorpus.formats.document import InputFile, Work
from mtcorpus.formats.file_set import FileSet, derive_work_ids
from mtcorpus.formats.registry import detect_format, parse_document
from mtcorpus.formats.spreadsheet import read_side_columns
from mtcorpus.formats.tables import TABLE_SUFFIXES, MissingColumnError
from mtcorpus.sources.table import Table


class ParallelData(NamedTuple):
    """Works with their translations. A language that the files do not declare is `und`."""

    source_type: str
    works: Sequence[Work]
    source_lang: str = "und"
    target_lang: str = "und"


def read_parallel_data(
    files: FileSet, source_lang: str | None, target_lang: str | None, *, is_required: bool
) -> ParallelData | None:
    """Return the content of `files`. If they are monolingual, return None, or raise if `is_required`."""
    if files.has_file_per_work:
        data = _read_bilingual_files(files, source_lang, target_lang)
        if is_required and not data:
            raise UserError(
                f"{files.path_or_url} is a directory. Name the source and each translation, as in `mtcorpus "
                "import SOURCE --translation LABEL=PATH`, or write a recipe with a source of type 'lines'."
            )
        return data
    path = files.fetch_file()
    file_format, is_table = detect_format(path), path.suffix.lower() in TABLE_SUFFIXES
    if path.suffix.lower() == ".xml" and not file_format.reader:
        from mtcorpus.sources.wmt import Wmt

        pair, works = Wmt(path=path).read_test_set()
        return ParallelData("wmt", works, *pair)
    if not is_table and (data := _read_bilingual_files(files, source_lang, target_lang)):
        return data
    if not is_table and not is_required:
        return None
    if not is_table and file_format.name != "plain text":
        parse_document(path, source_lang, files.encoding)  # Raises the error of an unsupported format.
        raise _make_monolingual_error(path)
    file = InputFile(path, source_lang, files.encoding, target_lang)
    try:
        return _read_table(file)
    except MissingColumnError as error:
        if is_table and (source_column := _find_source_column(file)):
            return _read_table(file, source_column)
        if data := _read_bilingual_files(files, source_lang, target_lang):
            return data
        raise error if is_table else _make_monolingual_error(path) from None


def _read_table(file: InputFile, source_column: str = "") -> ParallelData:
    table = Table(
        path=file.path,
        encoding=file.encoding,
        target_lang=file.target_lang or "",
        source_column=source_column,
    )
    works, pair = table.read_works(file.lang or "und")
    return ParallelData("table", list(works), *pair)


def _find_source_column(file: InputFile) -> str | None:
    """Return a column such as `Original` or `Spanish`, if a bitext would lose columns of the table."""
    try:
        columns = read_side_columns(file)
    except MissingColumnError:
        return None
    name = find_source_name(list(columns), file.lang)
    if not name:
        return None
    sources = columns.pop(name)
    is_bitext = len(select_translation_columns(columns, sources)) < 2 and not find_column(
        columns, GROUP_COLUMNS
    )
    return None if is_bitext else name


def _make_monolingual_error(path: Path) -> UserError:
    return UserError(
        f"{path} is neither a table with a 'source' column, WMT XML nor a bilingual file. "
        "Name its translations with --translation LABEL=PATH."
    )


def _read_bilingual_files(
    files: FileSet, source_lang: str | None, target_lang: str | None
) -> ParallelData | None:
    """Read one work per file. The label of the translations is the name of the file or directory."""
    paths, location = files.fetch_files(), Path(files.path_or_url).absolute()
    label = location.name if files.has_file_per_work else next(iter(paths)).stem
    works, other_names = [], []
    for name, work_id in derive_work_ids(paths).items():
        if not (bitext := read_bilingual(paths[name], source_lang, target_lang, files.encoding)):
            other_names.append(name)
            continue
        # Passing the first file's languages to the reader refuses files of another pair.
        source_lang, target_lang = (
            None if lang == "und" else lang for lang in (bitext.source_lang, bitext.target_lang)
        )
        translations = {label: bitext.targets} if any(bitext.targets) else {}
        works.append(Work(work_id, bitext.sources, name.stem, translations=translations))
    if works and other_names:
        print_note(f"Skipped {len(other_names)} file(s) that are not bilingual, such as {other_names[0]}.")
    return ParallelData("bilingual", works, source_lang or "und", target_lang or "und") if works else None
