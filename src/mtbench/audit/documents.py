"""Read the source, the translation and the saved engine outputs of an audit."""

from dataclasses import dataclass, replace
from pathlib import Path

from mtbench.audit.records import Passage
from mtbench.audit.result import Audit
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import normalise_filename
from mtcorpus.formats.bilingual import read_bilingual
from mtcorpus.formats.registry import parse_document, read_document
from mtcorpus.text.languages import detect_language, parse_declared_tag, standardise_tag
from mtcorpus.text.normalise import normalise_text


@dataclass(frozen=True)
class DocumentPair:
    """The sentences of a source and a translation, or the segments of a bilingual file."""

    #: None if it is neither given, declared nor detected. Only running an engine requires it.
    source_lang: str | None
    target_lang: str
    sources: list[str]
    targets: list[str]
    #: File names by role: `source` and `translation`.
    names: dict[str, str]

    def require_source_lang(self) -> str:
        if self.source_lang is None:
            raise UserError(f"The language of {self.names['source']} cannot be detected. Pass --source-lang.")
        return self.source_lang


def read_document_pair(
    source: str | Path | None, translation: str | Path, source_lang: str | None, target_lang: str | None
) -> DocumentPair:
    """Read both texts. A language that is None is taken from the file, or detected."""
    source_lang, target_lang = (lang and standardise_tag(lang) for lang in (source_lang, target_lang))
    translation = _check_file(translation)
    source = translation if source is None else _check_file(source)
    names = {"source": normalise_filename(source.name), "translation": normalise_filename(translation.name)}
    if bitext := read_bilingual(translation, source_lang, target_lang):
        source_lang, target_lang = source_lang or bitext.source_lang, bitext.target_lang
        targets = list(bitext.targets)
    elif source is translation:
        raise UserError(f"{translation} is not a bilingual file, so it needs its source: pass --source FILE.")
    else:
        target_lang = target_lang or _detect_file_language(translation)
    if not (target_lang := parse_declared_tag(target_lang)):
        raise UserError(f"The language of {translation} cannot be detected. Pass --target-lang.")
    if not bitext:
        targets = _read_sentences(translation, target_lang)
    elif not any(targets):
        raise UserError(f"{translation} contains no translated segment. Check the path.")

    if source_bitext := bitext if source == translation else read_bilingual(source, source_lang, None):
        source_lang, sources = source_bitext.source_lang, list(source_bitext.sources)
    else:
        source_lang = parse_declared_tag(source_lang) or _detect_file_language(source)
        sources = _read_sentences(source, source_lang or "und")
    if sources == targets:
        raise UserError(
            f"source '{source}' and translation '{translation}' contain the same text. Check both paths."
        )
    return DocumentPair(parse_declared_tag(source_lang), target_lang, sources, targets, names)


def read_output(path: Path, documents: DocumentPair) -> list[str]:
    """Return the sentences of a saved engine output, or the target segments of a bilingual one."""
    lang = documents.target_lang
    bitext = read_bilingual(_check_file(path), None, lang)
    lines = list(bitext.targets) if bitext else _read_sentences(path, lang)
    detected_lang = detect_language(lines)
    is_source_lang = detected_lang == documents.source_lang and detected_lang != detect_language(
        documents.targets
    )
    if lines == documents.sources or (detected_lang and is_source_lang):
        raise UserError(
            f"{path} is in the language of the source, not of {documents.names['translation']} ('{lang}'). "
            "A candidate is an engine's translation of the source. Check all paths."
        )
    return lines


def attach_sources(audit: Audit, documents: DocumentPair) -> Audit:
    """Add the source text to the passages that lack it, by aligning the source with the translation."""
    if all(passage.source for passage in [*audit.sentences, *audit.passages]):
        return audit
    from mtcorpus import align_translation

    sources = align_translation(documents.targets, "\n".join(documents.sources))

    def fill_sources(passages: list[Passage]) -> list[Passage]:
        return [replace(item, source=item.source or sources[item.segment - 1] or "") for item in passages]

    return replace(audit, sentences=fill_sources(audit.sentences), passages=fill_sources(audit.passages))


def _check_file(path: str | Path) -> Path:
    if not Path(path).is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    return Path(path)


def _detect_file_language(path: Path) -> str | None:
    document = parse_document(path, None, None)
    if not document.text.strip():
        raise UserError(f"{path} contains no text. Check the path.")
    return document.lang or detect_language(document.text)


def _read_sentences(path: Path, lang: str) -> list[str]:
    if not (sentences := list(filter(None, map(normalise_text, read_document(path, lang).sentences)))):
        raise UserError(f"{path} contains no text. Check the path.")
    return sentences
