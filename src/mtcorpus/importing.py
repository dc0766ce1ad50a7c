"""Build a dataset from existing translations, without a recipe."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from pydantic import PrivateAttr

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.common.omissions import collect_omissions, record_omission
from mtcorpus.common.paths import normalise_filename
from mtcorpus.dataset.manifest import Kind
from mtcorpus.dataset.reader import Dataset
from mtcorpus.engines.recorded import Recorded
from mtcorpus.formats.column_roles import (
    is_reference_label,
    normalise_column_name,
    select_translation_columns,
)
from mtcorpus.formats.document import Work
from mtcorpus.formats.file_set import FileSet, match_files
from mtcorpus.formats.location import has_line_count
from mtcorpus.formats.registry import check_script, read_document
from mtcorpus.formats.segments import read_segments
from mtcorpus.pipeline import build
from mtcorpus.recipe import RESERVED_LABELS, parse_recipe
from mtcorpus.scaffold import derive_recipe_name
from mtcorpus.sources.base import Source
from mtcorpus.sources.lines import Lines
from mtcorpus.sources.parallel_files import ParallelData, read_parallel_data
from mtcorpus.text.languages import detect_language, get_base_language, standardise_tag

_MAX_LANGUAGE_SAMPLE_FILES = 5


class _PreloadedSource(Source):
    """A source whose works are already in memory."""

    _works: Sequence[Work] = PrivateAttr()
    _omissions: Sequence[dict[str, str]] = PrivateAttr()

    def works(self, lang: str) -> Iterator[Work]:
        for omission in self._omissions:
            record_omission(omission["work"], omission["reason"], omission["title"])
        return iter(self._works)


def import_translations(
    file: str | Path,
    out: str | Path,
    *,
    translations: Mapping[str, str | Path] | None = None,
    engines: Sequence[str] | None = None,
    human: Sequence[str] = (),
    source_lang: str | None = None,
    target_lang: str | None = None,
    encoding: str | None = None,
    version: str = "1.0.0",
) -> Dataset:
    """Write a dataset from a table, WMT XML or a bilingual file, or from a source and its translations.

    Args:
        file: A table with a `source` column, WMT XML, or an XLIFF, TMX or PO file. With `translations`,
            also any document, a directory with one file per work, or a pattern such as `texts/*.zh`.
        out: Output directory. Its name becomes the name of the dataset.
        translations: A file, directory or pattern for each label. They need not be line-aligned.
        engines: Columns or systems of `file` to import. The default is every column of translations.
        human: The labels that are human translations. They are always imported.
        source_lang: Language of the sources. The default is read from the file, or detected.
        target_lang: Language of the translations. The default is read from the file, or detected.
        encoding: Encoding of the text files. The default is detected.
        version: Version of the dataset.

    Returns:
        The dataset in `out`.

    Raises:
        UserError: A file is unreadable, has no translations or lacks a requested column, a language cannot
            be detected, or `out` contains `version` with different rows.
    """
    path = Path(file)
    source_lang, target_lang = (lang and standardise_tag(lang) for lang in (source_lang, target_lang))
    source_files = _locate_files(path, encoding)
    file_sets = {label: _locate_files(Path(value), encoding) for label, value in (translations or {}).items()}
    with collect_omissions() as omissions:
        data = read_parallel_data(source_files, source_lang, target_lang, is_required=not file_sets)
        data = data or _read_source_files(source_files, file_sets.values(), source_lang, target_lang)
    sentences = [sentence for work in data.works for sentence in work.sentences]
    if source_lang:
        check_script("\n".join(sentences), source_lang, f"The source text of {path}")
    columns: dict[str, list[str]] = {}
    for work in data.works:
        for name, texts in work.translations.items():
            columns.setdefault(name, []).extend(texts)
    if label := next((label for label in file_sets if label in columns), None):
        raise UserError(f"{path} already has a translation '{label}'. Give --translation another label.")
    human_labels = [_find_label(name, [*columns, *file_sets], path) for name in human]
    labels = [_find_label(name, [*columns, *file_sets], path) for name in engines or ()]
    if not labels:
        labels = (
            list(columns) if data.source_type != "table" else _select_columns(columns, sentences, target_lang)
        )
    if not (labels := list(dict.fromkeys([*labels, *file_sets, *human_labels]))):
        hint = "Add rows and a column for each engine" if data.source_type == "table" else "Translate it"
        raise UserError(f"{path} contains no translations. {hint}, or add --translation LABEL=PATH.")
    recorded = {}
    for label in labels:
        settings = file_sets[label].model_dump(exclude_defaults=True) if label in file_sets else {}
        is_unverified = is_reference_label(label) or (data.source_type == "bilingual" and not settings)
        recorded[label] = Recorded(
            type="recorded", kind=_infer_kind(label, human_labels, is_unverified), **settings
        )
    source = _PreloadedSource(type=data.source_type, origin=normalise_filename(path.name))
    source._works, source._omissions = data.works, omissions
    target_sample = _sample_text(file_sets[labels[0]]) if labels[0] in file_sets else columns[labels[0]]
    recipe = {
        "name": derive_recipe_name(Path(out).absolute(), default="imported"),
        "version": version,
        "source_lang": source_lang or _resolve_language(data.source_lang, sentences, "source"),
        "target_lang": target_lang or _resolve_language(data.target_lang, target_sample, "target"),
        "sources": [source],
        "engines": recorded,
    }
    return build(parse_recipe(recipe), out)


def _locate_files(path: Path, encoding: str | None) -> FileSet:
    if "*" in path.name and not path.exists():
        return FileSet(path=path.parent, pattern=path.name, encoding=encoding)
    if not path.expanduser().exists():
        raise UserError(f"There is no file or directory {path}. Check the path.")
    return FileSet(path=path, encoding=encoding)


def _read_source_files(
    files: FileSet, translations: Iterable[FileSet], source_lang: str | None, target_lang: str | None
) -> ParallelData:
    """Read the source as lines if some translation has as many lines, and otherwise as sentences."""
    lang = source_lang or _resolve_language("und", _sample_text(files), "source")
    works = list(Lines(**files.model_dump(exclude_defaults=True)).works(lang))
    if any(_has_same_line_counts(translation, works, target_lang) for translation in translations):
        return ParallelData("lines", works, lang)
    documents = [read_document(path, lang, files.encoding) for path in files.fetch_files().values()]
    works = [
        Work(work.id, document.sentences, work.title, work.author or document.author)
        for work, document in zip(works, documents, strict=False)
    ]
    return ParallelData("folder", works, lang)


def _has_same_line_counts(translation: FileSet, works: Sequence[Work], lang: str | None) -> bool:
    """Return True if most files of `translation` have the line count of their source, which exceeds 1."""
    files, line_counts = translation.fetch_files(), {work.id: len(work.sentences) for work in works}
    if translation.has_file_per_work:
        expected = [
            (files[name], line_counts[key]) for key, name in match_files([*line_counts], files).items()
        ]
    else:
        expected = [(translation.fetch_file(), sum(line_counts.values()))]
    matches = [
        count > 1 and has_line_count(read_segments(path, lang, translation.encoding), count)
        for path, count in expected
    ]
    return 2 * sum(matches) > len(matches)


def _sample_text(files: FileSet) -> Iterator[str]:
    for path in islice(files.fetch_files().values(), _MAX_LANGUAGE_SAMPLE_FILES):
        yield from read_segments(path, None, files.encoding)


def _find_label(name: str, labels: Sequence[str], path: Path) -> str:
    if name in labels:
        return name
    for label in labels:
        if normalise_column_name(label) == normalise_column_name(name):
            return label
    hint = suggest_name(name, labels) if labels else ""
    raise UserError(f"{path} has no translation '{name}'. {hint}".strip())


def _select_columns(
    columns: dict[str, list[str]], sources: Sequence[str], target_lang: str | None
) -> list[str]:
    """Return the columns that hold translations, which must be in one language."""
    labels = [name for name in select_translation_columns(columns, sources) if name not in RESERVED_LABELS]
    langs = {label: get_base_language(lang) for label in labels if (lang := detect_language(columns[label]))}
    if len(set(langs.values())) > 1:
        if (base_lang := get_base_language(target_lang or "")) not in langs.values():
            raise UserError(
                f"The columns differ in language: {', '.join(map(' is '.join, langs.items()))}. "
                "Select one language with --target-lang, or columns with --engines."
            )
        labels = [label for label in labels if langs.get(label, base_lang) == base_lang]
    if skipped := ", ".join(name for name in columns if name not in labels):
        print_note(f"These columns are not imported as engines: {skipped}. Select columns with --engines.")
    return labels


def _infer_kind(label: str, human_labels: Sequence[str], is_unverified: bool) -> Kind:
    if label in human_labels or normalise_column_name(label) in ("human", "humantranslation"):
        return "human"
    # Some references are post-edited machine output, so only the user can declare one human.
    return "unverified" if is_unverified else "machine"


def _resolve_language(declared_lang: str, texts: Iterable[str], side: str) -> str:
    if declared_lang != "und":
        return declared_lang
    if not (lang := detect_language(list(texts))):
        raise UserError(f"The {side} language cannot be detected. Specify it with --{side}-lang.")
    print_note(f"The {side} language is detected as '{lang}'. Override it with --{side}-lang.")
    return lang
