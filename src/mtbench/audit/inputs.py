"""Collect the engine translations for an audit: from a corpus, from files, or by running engines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtbench.audit.auditor import Auditor
from mtbench.audit.documents import DocumentPair, attach_sources, read_document_pair, read_output
from mtbench.audit.phrases import extract_phrases
from mtbench.audit.result import MIN_WORDS, Audit
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.common.paths import normalise_filename

if TYPE_CHECKING:
    from mtbench.corpus import CorpusLike
    from mtcorpus import Engine, RecipeLike, RunOptions


def audit_corpus(corpus: "CorpusLike", suspect: str, *, engines: Sequence[str] | None = None) -> Audit:
    """Audit a translation in a corpus against the corpus's engines.

    Args:
        corpus: A corpus, dataset directory, Hub id or recipe.
        suspect: Label of the translation to audit.
        engines: Labels to compare with. Defaults to all other machine translations.

    Returns:
        The outcome, with the edit level, per-engine evidence and matching passages.

    Raises:
        UserError: If `suspect` or an entry of `engines` is not in the corpus.
    """
    from mtbench.corpus import load_corpus

    corpus = load_corpus(corpus)
    corpus.check_engines([suspect, *(engines or ())])
    manifest, table = corpus.manifest, corpus.parallel()
    if engines is None:
        engines = [label for label, engine in manifest.engines.items() if engine.kind == "machine"]
    outputs = select_usable_outputs(
        {label: table[label].to_pylist() for label in engines if label != suspect}
    )
    auditor = Auditor(outputs, table["source"].to_pylist(), corpus.pair.target)
    records = {label: manifest.engines[label] for label in outputs}
    return replace(
        auditor.audit([line or "" for line in table[suspect].to_pylist()], suspect),
        source_lang=corpus.pair.source,
        inputs={"corpus": f"{manifest.name} {manifest.version}", "translation": suspect},
        engine_versions={
            label: _join_details(
                record.origin or record.type, record.settings.get("model"), *record.model_versions
            )
            for label, record in records.items()
        },
    )


def audit_translation(
    translation: str | Path,
    *,
    source: str | Path | None = None,
    candidates: Mapping[str, str | Path] | None = None,
    engines: "Sequence[str] | Mapping[str, Engine]" = (),
    source_lang: str | None = None,
    target_lang: str | None = None,
    options: "RunOptions | None" = None,
    align_source: bool = True,
) -> Audit:
    """Audit a translation file against saved engine outputs and engines to run, without a recipe.

    Args:
        translation: Path of the translation to audit.
        source: Path of the source document. Optional if `translation` is a bilingual file.
        candidates: Path of an engine's translation of the source, by label. It need not be aligned.
        engines: Engines that translate the source: `Engine` objects by label, or strings of the form `TYPE`
            or `TYPE:MODEL`, such as `deepl`. Nothing is sent if the translation is too short for a verdict.
        source_lang: Language of the source. Defaults to the declared or detected one.
        target_lang: Language of the translation. Defaults to the declared or detected one.
        options: Budget and consent options for `engines`. The default allows no spending.
        align_source: Whether to find each passage's source text, at about 3 ms per sentence.

    Returns:
        The outcome, with the edit level, per-engine evidence and matching passages.

    Raises:
        UserError: If there is no candidate or engine, a file is missing, empty or given in two roles, a
            language cannot be detected, an engine type is unknown, or the cost is not approved.
    """
    if not (candidates or engines):
        raise UserError(
            "There is nothing to compare with. Give an engine's output as --candidate LABEL=PATH, or an "
            "engine to run as --engine TYPE (in Python, candidates= or engines=)."
        )
    if repeated := sorted(set(candidates or ()) & set(engines)):
        raise UserError(f"'{repeated[0]}' labels both a candidate and an engine. Rename the candidate.")
    paths = {label: Path(path) for label, path in (candidates or {}).items()}
    for label, path in paths.items():
        if path.resolve() == Path(translation).resolve():
            raise UserError(f"The candidate '{label}' is the translation itself, {path}. Check both paths.")
    documents = read_document_pair(source, translation, source_lang, target_lang)
    live = engines if isinstance(engines, Mapping) else _create_engines(engines, documents)
    origins = {label: f"Saved output: {normalise_filename(path.name)}" for label, path in paths.items()}
    return _audit_documents(documents, paths, origins, live, options, align_source)


def audit_files(
    recipe: "RecipeLike",
    source: str | Path | None,
    translation: str | Path,
    *,
    engines: Sequence[str] | None = None,
    options: "RunOptions | None" = None,
    align_source: bool = True,
) -> Audit:
    """Translate a source file with a recipe's engines, and audit a translation file against them.

    Nothing is sent if the translation is too short for a verdict.

    Args:
        recipe: Defines the languages and engines. A `recorded` engine with a `path` supplies an
            existing translation of `source`.
        source: Path of the source document, or None if `translation` is a bilingual file.
        translation: Path of the translation to audit.
        engines: Labels to compare with. Defaults to all machine engines of the recipe.
        options: Budget and consent options for the translation requests.
        align_source: Whether to find each passage's source text, at about 3 ms per sentence.

    Returns:
        The outcome, with the edit level, per-engine evidence and matching passages.

    Raises:
        UserError: If a file is missing or empty, both files contain the same text, a label is unknown,
            or the cost exceeds the budget.
    """
    from mtcorpus import Engine, Recorded, RunOptions, load_recipe

    recipe = load_recipe(recipe)
    for label in engines or ():
        if label not in recipe.engines:
            raise UserError(f"'{recipe.name}' has no engine '{label}'. {suggest_name(label, recipe.engines)}")
    selected = {key: engine for key, engine in recipe.engines.items() if engines is None or key in engines}
    live = {label: engine for label, engine in selected.items() if isinstance(engine, Engine)}
    documents = read_document_pair(source, translation, recipe.source_lang, recipe.target_lang)
    recorded = {
        label: engine
        for label, engine in selected.items()
        if isinstance(engine, Recorded) and engine.path_or_url and (engines or engine.kind == "machine")
    }
    if excluded := [label for label in selected if label not in live | recorded]:
        print_note(f"Excluded, as not machine translations with a path or url: {', '.join(excluded)}")
    paths = {label: engine.fetch_file() for label, engine in recorded.items()}
    origins = {
        label: engine.origin or f"Saved output: {normalise_filename(Path(str(engine.path_or_url)).name)}"
        for label, engine in recorded.items()
    }
    options = (options or RunOptions()).apply_budget_cap(recipe.budget)
    return _audit_documents(documents, paths, origins, live, options, align_source)


def select_usable_outputs(outputs: Mapping[str, Sequence[str | None]]) -> dict[str, list[str]]:
    """Exclude the engines that lack at least half of the lines, and blank the missing lines of the others."""
    usable = {label: lines for label, lines in outputs.items() if 2 * sum(map(bool, lines)) > len(lines)}
    if excluded := [label for label in outputs if label not in usable]:
        print_note(f"Excluded engines that lack at least half of the lines: {', '.join(excluded)}")
    return {label: [line or "" for line in lines] for label, lines in usable.items()}


def _create_engines(specifications: Sequence[str], documents: DocumentPair) -> dict[str, "Engine"]:
    if not specifications:
        return {}
    from mtcorpus import Engine, parse_recipe

    tables = {}
    for specification in [specifications] if isinstance(specifications, str) else specifications:
        engine_type, _, model = specification.partition(":")
        if engine_type == "recorded":
            raise UserError("A recorded output is not an engine to run. Give it as --candidate LABEL=PATH.")
        tables[specification] = {"type": engine_type} | ({"model": model} if model else {})
    languages = {"source_lang": documents.require_source_lang(), "target_lang": documents.target_lang}
    try:
        recipe = parse_recipe({"name": "audit", "engines": tables} | languages)
    except UserError as error:
        raise UserError(
            f"{error}\n--engine takes TYPE or TYPE:MODEL. Other settings need a recipe."
        ) from error
    return {label: engine for label, engine in recipe.engines.items() if isinstance(engine, Engine)}


def _audit_documents(
    documents: DocumentPair,
    paths: Mapping[str, Path],
    origins: Mapping[str, str],
    live: Mapping[str, "Engine"],
    options: "RunOptions | None",
    align_source: bool,
) -> Audit:
    lang, name, versions = documents.target_lang, documents.names["translation"], dict(origins)
    outputs = {label: read_output(path, documents) for label, path in paths.items()}
    if live and (word_count := extract_phrases(documents.targets, lang).word_count) < MIN_WORDS:
        result = Audit(name, lang, "too_little_text", word_count, len(documents.targets))
    else:
        if live:
            live_outputs, live_versions = _run_engines(live, documents, options)
            outputs, versions = outputs | live_outputs, versions | live_versions
        result = Auditor(outputs, documents.sources, lang).audit(documents.targets, name)
        if align_source:
            result = attach_sources(result, documents)
    return replace(
        result, source_lang=documents.source_lang, inputs=documents.names, engine_versions=versions
    )


def _run_engines(
    engines: Mapping[str, "Engine"], documents: DocumentPair, options: "RunOptions | None"
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Return the output lines and a description of the version of each engine, by label."""
    from mtcorpus import Pair, read_stored_translations, translate_texts

    pair = Pair(documents.require_source_lang(), documents.target_lang)
    translate_texts(engines, documents.sources, pair, options)
    outputs, versions = {}, {}
    for label, engine in engines.items():
        rows, identity = list(read_stored_translations(engine, documents.sources, pair)), engine.identity()
        outputs[label] = [None if row.problem else row.text for row in rows]
        dates = sorted({row.created_at[:10] for row in rows if row.created_at})
        period = dates and f"translated {' to '.join(dict.fromkeys([dates[0], dates[-1]]))}"
        model_versions = sorted({row.model_version for row in rows if row.model_version})
        versions[label] = _join_details(identity["type"], identity.get("model"), *model_versions, period)
    return select_usable_outputs(outputs), versions


def _join_details(*details: Any) -> str:
    return ", ".join(dict.fromkeys(map(str, filter(None, details))))
