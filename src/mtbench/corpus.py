"""Load a dataset as arrays of texts, labels, folds and groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mtbench.folds import assign_work_folds, find_first_fold_rows, find_multi_work_authors, select_groups
from mtbench.samples import (
    Samples,
    attach_sources,
    compute_membership_mask,
    concatenate_samples,
    convert_column,
    join_sentences,
    make_samples,
    make_string_array,
)
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.dataset.manifest import SOURCE_LABEL
from mtcorpus.dataset.reader import Dataset

Label = Literal["engine", "author"]
CorpusLike: TypeAlias = "Corpus | Dataset | str | Path"

#: Holding out a work must leave training text by the same author.
MIN_WORK_COUNT = 2


class Corpus(Dataset):
    """A dataset directory opened for benchmarking. Use `load_corpus` to create one."""

    def samples(
        self,
        size: int = 1,
        label: Label = "engine",
        *,
        min_works: int = MIN_WORK_COUNT,
        max_lines: int | None = None,
        with_source: bool = False,
        include_untranslated: bool = False,
    ) -> Samples:
        """Return the documents of one size with their labels and cross-validation folds.

        Args:
            size: Sentences per document; one of `sizes`.
            label: The column to predict. With "author", folds and groups are whole works, and a sentence
                that recurs is kept only in the fold where it first occurs.
            min_works: With label "author", exclude authors with fewer works.
            max_lines: Use a fixed subset of whole groups with at most this many source lines.
            with_source: Fill the column `sources`.
            include_untranslated: Add the source text, as the engine "source".

        Returns:
            One row per document and engine.

        Raises:
            UserError: If `size` or `label` is unknown, or the documents have fewer than two labels.
        """
        if label not in ("engine", "author"):
            raise UserError(f"Unknown label '{label}'. {suggest_name(label, ['engine', 'author'])}")
        if with_source and include_untranslated and label == "engine":
            raise UserError(f"with_source reveals the label '{SOURCE_LABEL}'. Remove one of the two.")
        self._check_size(size)
        is_selected, has_excluded_lines = self._select_lines(label, min_works, max_lines)

        def select_rows(samples: Samples) -> Samples:
            if is_selected is not None:
                samples = samples[is_selected[samples.source_ids]]
            return self._label_by_author(samples) if label == "author" else samples

        if has_excluded_lines:
            # The stored documents contain the excluded lines.
            samples = join_sentences(select_rows(self._read_documents(1, with_source)), size)
        else:
            samples = select_rows(self._read_documents(size, with_source))
        if include_untranslated and SOURCE_LABEL not in self.engines:
            untranslated = join_sentences(select_rows(self._read_untranslated(with_source)), size)
            samples = concatenate_samples([samples, untranslated])
        if (count := len(set(samples.labels))) < 2:
            work_count = "two" if min_works == MIN_WORK_COUNT else min_works
            is_monolingual = label == "engine" and self.engines == [SOURCE_LABEL]
            remedy = "Use label 'author'." if is_monolingual else f"Rebuild it with more {label}s."
            remedy = f"max_lines {max_lines} may be too low." if max_lines else remedy
            raise UserError(
                f"Classification needs two or more {label}s"
                f"{f', each with {work_count} or more works' if label == 'author' else ''}, "
                f"but '{self.name}' has {count} at size {size}. {remedy}"
            )
        return samples

    def check_engines(self, names: Iterable[str]) -> None:
        """Raise `UserError` if any of `names` is not an engine of this corpus."""
        for name in names:
            if name not in self.engines:
                raise UserError(f"'{self.name}' has no engine '{name}'. {suggest_name(name, self.engines)}")

    @cached_property
    def source_lines(self) -> Samples:
        """A row per source line, in reading order. The text is "" where the corpus has no source."""
        table = self._parallel_table
        engines = np.full(len(table), SOURCE_LABEL, dtype=object)
        source_ids, texts = convert_column(table["id"]), convert_column(table["source"])
        ids = make_string_array(f"{SOURCE_LABEL}:1:{source_id}" for source_id in source_ids.tolist())
        return make_samples(table, ids, texts, engines, source_ids)

    def get_translations(self, engine: str) -> list[str | None]:
        """Return the output of `engine` for each source line, or None where it was dropped."""
        if engine == SOURCE_LABEL and engine not in self.engines:
            return list(self.source_lines.texts)
        translations: list[str | None] = self._parallel_table[engine].to_pylist()
        return translations

    @cached_property
    def _parallel_table(self) -> pa.Table:
        return self.parallel()

    def _read_documents(self, size: int, with_source: bool) -> Samples:
        table = self.documents(size)
        engines = make_string_array(self.engines)[convert_column(table["engine"])]
        ids, texts, source_ids = (convert_column(table[name]) for name in ("id", "text", "source_id"))
        documents = make_samples(table, ids, texts, engines, source_ids)
        if not with_source:
            return documents
        if size > 1:
            return attach_sources(documents, self._read_documents(1, with_source))
        return replace(documents, sources=self._get_source_texts()[source_ids])

    def _read_untranslated(self, with_source: bool) -> Samples:
        from mtcorpus.text.sentences import split_sentences

        sentences = [split_sentences(line, self.pair.source) for line in self._get_source_texts()]
        lines = self.source_lines[np.repeat(np.arange(len(sentences)), list(map(len, sentences)))]
        return replace(
            lines,
            ids=make_string_array(f"{SOURCE_LABEL}:1:{index}" for index in range(len(lines))),
            texts=make_string_array(chain.from_iterable(sentences)),
            sources=lines.texts if with_source else lines.sources,
        )

    def _get_source_texts(self) -> NDArray[Any]:
        if not any(self.source_lines.texts):
            raise UserError(f"'{self.name}' has no source text, which with_source and '{SOURCE_LABEL}' need.")
        return self.source_lines.texts

    def _label_by_author(self, samples: Samples) -> Samples:
        folds = np.array([self.fold_by_work[work] for work in samples.works], samples.folds.dtype)
        return replace(samples, labels=samples.authors, groups=samples.works, folds=folds)

    def _select_lines(
        self, label: Label, min_works: int, max_lines: int | None
    ) -> tuple[NDArray[Any] | None, bool]:
        """Return a mask of the source lines (None for all), and whether it cuts through stored documents."""
        if label == "engine" and max_lines is None:
            return None, False
        lines = self.source_lines
        if label == "author":
            lines = self._label_by_author(lines[compute_membership_mask(lines.works, self.fold_by_work)])
            work_counts = Counter(author for author, _ in set(zip(lines.authors, lines.works, strict=True)))
            authors = [author for author, count in work_counts.items() if count >= min_works]
            lines = lines[compute_membership_mask(lines.authors, authors)]
        eligible_count = len(lines)
        if label == "author":
            lines = lines[find_first_fold_rows(self._get_line_keys()[lines.source_ids], lines.folds)]
        if max_lines is not None and len(lines) > max_lines:
            strata = (
                lines.authors
                if label == "author"
                else lines.folds.astype(str).astype(object) + lines.published_splits
            )
            lines = lines[select_groups(lines.groups, strata, max_lines)]
        is_selected = np.zeros(len(self.source_lines), dtype=bool)
        is_selected[lines.source_ids] = True
        return is_selected, len(lines) < eligible_count

    def _get_line_keys(self) -> NDArray[Any]:
        """Return each line's source or, without one, its first translation."""
        keys = self.source_lines.texts
        for engine in self.engines:
            if (keys == "").any():
                outputs = make_string_array(text or "" for text in self.get_translations(engine))
                keys = np.where(keys == "", outputs, keys)
        return keys

    @cached_property
    def fold_by_work(self) -> dict[str, int]:
        """The fold of each work for authorship attribution. Authors with a single work are excluded."""
        lines = self.source_lines
        rows = dict.fromkeys(zip(lines.works, lines.authors, lines.folds.tolist(), strict=True))
        authors = find_multi_work_authors((author, work) for work, author, _ in rows)
        by_author: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)
        for work, author, fold in sorted(rows, key=lambda row: row[0]):
            by_author[author].setdefault(work, []).append(fold)
        if excluded := [author for author in by_author if author and author not in authors]:
            print_note(f"Excluding authors with only one work: {', '.join(excluded)}")
        return assign_work_folds(works for author, works in by_author.items() if author in authors)


def load_corpus(corpus: CorpusLike) -> Corpus:
    """Open a corpus, building or downloading it if necessary.

    Args:
        corpus: A `Dataset`, a dataset directory, a Hub id (`owner/name` or `owner/name@version`), or a recipe
            (a file, a directory with `recipe.toml`, or the name of a shipped recipe). A recipe is built in
            the cache directory.

    Returns:
        The opened corpus.

    Raises:
        UserError: If `corpus` is none of these, or cannot be built or downloaded.
    """
    if isinstance(corpus, Dataset):
        return corpus if isinstance(corpus, Corpus) else Corpus(corpus.directory)
    path = Path(corpus)
    if (path / "manifest.json").is_file():
        return Corpus(path)

    from mtcorpus import list_shipped_recipes

    is_recipe = path.is_file() or path.suffix == ".toml" or (path / "recipe.toml").is_file()
    if is_recipe or str(corpus) in list_shipped_recipes():
        from mtcorpus import build_in_cache

        return Corpus(build_in_cache(corpus).directory)
    if path.is_dir():
        return Corpus(path)
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@[\w.+-]+)?", str(corpus)) and not path.parent.is_dir():
        from mtcorpus.dataset.hub import download_dataset

        return Corpus(download_dataset(str(corpus)))
    raise UserError(
        f"'{corpus}' is not a dataset directory, a recipe or a Hub id. "
        f"{suggest_name(str(corpus), list_shipped_recipes())}"
    )
