"""The records that format readers and sources return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.text.normalise import normalise_text
from mtcorpus.text.sentences import split_paragraphs


@dataclass(frozen=True, slots=True)
class Work:
    """One text, as the sentences (or aligned lines) that are sent to engines.

    Attributes:
        id: Identifier, unique within the recipe.
        sentences: The translation units, in order.
        title: The title, or an empty string.
        author: The author, or an empty string.
        translations: Existing translations by name, one per sentence, for `recorded` engines.
        credits: Attribution that the publisher requires, and metadata such as the domain.
        published_split: `train`, `validation` or `test`, if the publisher assigned a split.
        is_document: False if document boundaries are unknown; folds then get blocks of lines.
        line_offsets: For a work whose lines are not contiguous in the file: per sentence, its index in
            the file minus its index after grouping by work. Otherwise empty.
        sentence_splits: For a work that the publisher's split divides: the split of each sentence, which
            replaces `published_split`. Otherwise empty.
        paragraph_starts: The index of each paragraph's first sentence. Empty if paragraphs are unknown.
    """

    id: str
    sentences: Sequence[str]
    title: str = ""
    author: str = ""
    translations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    credits: Mapping[str, str] = field(default_factory=dict)
    published_split: str = ""
    is_document: bool = True
    line_offsets: Sequence[int] = ()
    sentence_splits: Sequence[str] = ()
    paragraph_starts: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """The text of a file, with one paragraph per line, and its metadata. `lang` is the declared language."""

    text: str
    title: str = ""
    author: str = ""
    credits: Mapping[str, str] = field(default_factory=dict)
    lang: str | None = None

    def to_work(self, work_id: str, lang: str, *, title: str = "") -> Work:
        """Split the text into sentences of `lang`. `title` applies if the document has none."""
        # Normalise first: the splitter does not detect a sentence boundary at a no-break space.
        sentences, starts = split_paragraphs(map(normalise_text, self.text.split("\n")), lang)
        title, author = normalise_text(self.title or title), normalise_text(self.author)
        return Work(work_id, sentences, title, author, credits=self.credits, paragraph_starts=starts)


@dataclass(frozen=True, slots=True)
class Bitext:
    """The aligned segments of a bilingual file.

    Attributes:
        source_lang: BCP 47 tag of `sources`, or `und` if it is neither declared nor detected.
        target_lang: The same for `targets`.
        sources: The source segments, normalised and without inline tags.
        targets: One translation per source segment; an empty string where there is none.
    """

    source_lang: str
    target_lang: str
    sources: Sequence[str]
    targets: Sequence[str]


@dataclass(frozen=True, slots=True)
class InputFile:
    """A file to read, and what the caller knows about it.

    If `is_single_side`, only the text in `lang` is required. Otherwise `lang` is the source language.
    """

    path: Path
    lang: str | None = None
    encoding: str | None = None
    target_lang: str | None = None
    is_single_side: bool = True


class UnsupportedFormatError(UserError):
    """The file is not in a supported format. In a directory of documents, such a file is skipped."""
