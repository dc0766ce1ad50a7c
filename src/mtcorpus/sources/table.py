"""The `table` source: one column of source text and any number of translation columns."""

from collections.abc import Iterator
from dataclasses import replace

from mtcorpus.common.errors import UserError
from mtcorpus.formats.column_roles import METADATA_COLUMNS, Columns, find_column, normalise_column_name
from mtcorpus.formats.document import Work
from mtcorpus.formats.location import RequiredLocation
from mtcorpus.formats.tables import make_missing_column_error, read_columns
from mtcorpus.sources.base import Source
from mtcorpus.sources.rows import group_rows
from mtcorpus.sources.table_layout import clear_spreadsheet_artefacts, pivot_long_table, select_language_pair
from mtcorpus.text.languages import Pair, get_base_language, standardise_tag
from mtcorpus.text.sentences import split_paragraphs


class TabularSource(Source):
    """Base class of sources with named columns. Columns with default names need no `*_column` key."""

    source_column: str = ""
    work_column: str = ""
    author_column: str = ""
    #: Each row is a document to split into sentences. Translation columns are then ignored.
    documents: bool = False
    #: Selects the rows of one target language, if a column declares several.
    target_lang: str = ""

    def list_source_columns(self, lang: str) -> list[str]:
        """Return the candidate names of the source text column, in order of preference."""
        if self.source_column:
            return [self.source_column]
        base_language = get_base_language(lang)
        return ["source", "source_text", "src", f"translation.{base_language}", "text", base_language]

    def build_works(self, table_name: str, columns: Columns, lang: str) -> tuple[Iterator[Work], Pair]:
        """Return the works in `columns`, and the language pair that its columns declare."""
        target_lang = standardise_tag(self.target_lang) if self.target_lang else "und"
        columns, pair = select_language_pair(table_name, columns, Pair(lang, target_lang))
        # If `text` exists too, `source` may be the provenance of the row.
        if not self.source_column and {"source", "text"} <= set(map(normalise_column_name, columns)):
            raise UserError(
                f"{table_name} has both a 'source' and a 'text' column. Set source_column in the recipe "
                "to the column to translate, or rename the other."
            )
        if not (source_name := find_column(columns, self.list_source_columns(lang))):
            raise make_missing_column_error(table_name, self.list_source_columns(lang)[0], list(columns))
        configured = {"work": self.work_column, "author": self.author_column}
        metadata_names = {}
        for field, default_names in METADATA_COLUMNS.items():
            name = find_column(columns, [configured[field]] if configured.get(field) else default_names)
            if name and name != source_name:
                metadata_names[field] = name
            elif configured.get(field):
                raise make_missing_column_error(table_name, configured[field], list(columns))
        columns = clear_spreadsheet_artefacts(table_name, columns, source_name)
        columns = pivot_long_table(columns, source_name, list(metadata_names.values()))
        sentences = columns[source_name]
        metadata = {field: columns[name] for field, name in metadata_names.items()}
        used_names = {source_name, *metadata_names.values()}
        remaining_columns = {name: cells for name, cells in columns.items() if name not in used_names}
        if not self.documents:
            return group_rows(table_name, sentences, remaining_columns, metadata), pair
        metadata.setdefault("work", [f"{table_name}/{row + 1}" for row in range(len(sentences))])
        return (
            _split_documents(work, lang) for work in group_rows(table_name, sentences, {}, metadata)
        ), pair


def _split_documents(work: Work, lang: str) -> Work:
    """Split each row of `work` into sentences, which inherit the row's published split."""
    sentences, starts, splits = list[str](), list[int](), list[str]()
    for row, text in enumerate(work.sentences):
        row_sentences, row_starts = split_paragraphs(text.split("\n"), lang)
        starts += (len(sentences) + start for start in row_starts)
        sentences += row_sentences
        splits += list(work.sentence_splits[row : row + 1]) * len(row_sentences)
    return replace(
        work, sentences=sentences, line_offsets=(), sentence_splits=splits, paragraph_starts=starts
    )


class Table(TabularSource, RequiredLocation):
    """A CSV, TSV, JSON Lines, Parquet or xlsx file."""

    #: The encoding of a text table. By default it is detected.
    encoding: str | None = None

    def works(self, lang: str) -> Iterator[Work]:
        return self.read_works(lang)[0]

    def read_works(self, lang: str) -> tuple[Iterator[Work], Pair]:
        """Return the works, and the language pair that the table declares."""
        group_names = list(filter(None, [self.work_column, self.author_column]))
        langs = lang, self.target_lang and standardise_tag(self.target_lang)
        columns = read_columns(
            self.fetch_file(), self.list_source_columns(lang), self.encoding, group_names, langs
        )
        # The suffix is dropped so that the same rows give the same work ids in every file format.
        return self.build_works(self.file_name.rpartition(".")[0] or self.file_name, columns, lang)
