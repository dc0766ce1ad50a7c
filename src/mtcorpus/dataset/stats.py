"""A dataset's statistics as tables, which the terminal and the card both show."""

from pathlib import Path
from typing import Any, NamedTuple

from mtcorpus.dataset.manifest import Manifest, read_manifest

_STATS_FIELDS = {
    *("name", "version", "draft", "source_lang", "target_lang", "content_hash", "authors"),
    *("source_sentences", "repeated_sentences", "engines", "agreement", "sizes"),
    *("recipe", "omitted_works"),
}


class StatsTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def stats(dataset: str | Path) -> dict[str, Any]:
    """Return the statistics in a dataset's manifest.

    Args:
        dataset: The dataset's directory.

    Returns:
        The dictionary that `mtcorpus stats --json` prints. `sizes` has the document counts, lengths and
        accuracy ceiling of each size, `engines` the dropped outputs by reason, and `agreement` the share
        (0 to 1) of identical outputs for each pair of engines. `omitted_works` lists the works that
        were left out, with reasons, and `recipe` is the recipe without secrets or local paths.

    Raises:
        UserError: The manifest is missing or damaged.
    """
    manifest = read_manifest(Path(dataset))
    return manifest.model_dump(mode="json", include=_STATS_FIELDS) | {"works": manifest.works.rows}


def format_summary(manifest: Manifest) -> str:
    counts = {
        "source sentence": manifest.source_sentences,
        "work": manifest.works.rows,
        "author": len(manifest.authors),
        "engine": len(manifest.engines),
    }
    parts = [f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
    if manifest.omitted_works:
        parts.append(f"{len(manifest.omitted_works):,} work{'s' * (len(manifest.omitted_works) > 1)} omitted")
    title = f"{manifest.name} {manifest.version}{' (draft)' * manifest.draft}"
    return f"{title}, {manifest.source_lang} to {manifest.target_lang}: {', '.join(parts)}"


def build_tables(manifest: Manifest, max_listed_works: int = 5) -> list[StatsTable]:
    """Return the non-empty tables, naming at most `max_listed_works` omitted works per reason."""
    builders = [_build_size_table, _build_document_table, build_drop_table]
    builders += [_build_example_table, _build_agreement_table]
    tables = [build_table(manifest) for build_table in builders]
    return [table for table in (*tables, _build_omission_table(manifest, max_listed_works)) if table.rows]


def _build_omission_table(manifest: Manifest, max_listed_works: int) -> StatsTable:
    names_by_reason: dict[str, list[str]] = {}
    for omitted in manifest.omitted_works:
        name = f"{omitted.work} ({omitted.title})" if omitted.title else omitted.work
        names_by_reason.setdefault(omitted.reason, []).append(name)
    rows = []
    for reason, names in names_by_reason.items():
        unlisted_count = len(names) - max_listed_works
        suffix = f", and {unlisted_count:,} more in manifest.json" if unlisted_count > 0 else ""
        rows.append([reason, f"{len(names):,}", ", ".join(names[:max_listed_works]) + suffix])
    return StatsTable("Omitted works", ["Reason", "Count", "Works"], rows, 3)


def _build_size_table(manifest: Manifest) -> StatsTable:
    rows = [
        [
            str(size),
            f"{sum(record.documents.values()):,}",
            *(["{:,.0f} ± {:,.0f}".format(*record.words)] if record.words else []),
            "{:,.0f} ± {:,.0f}".format(*record.characters),
            f"{record.ceiling:.3f}",
        ]
        for size, record in manifest.sizes.items()
    ]
    word_header = ["Words"] if manifest.sizes[1].words else []
    return StatsTable(
        "Sizes", ["Sentences", "Documents", *word_header, "Characters", "Accuracy ceiling"], rows
    )


def _build_document_table(manifest: Manifest) -> StatsTable:
    rows = [
        [label, *(f"{record.documents[label]:,}" for record in manifest.sizes.values())]
        for label in manifest.engines
    ]
    return StatsTable("Documents by engine and size", ["Engine", *map(str, manifest.sizes)], rows)


def build_drop_table(manifest: Manifest) -> StatsTable:
    default_reasons = ["empty", "untranslated", "looping", "truncated"]
    observed_reasons = {reason for engine in manifest.engines.values() for reason in engine.dropped}
    reasons = default_reasons + sorted(observed_reasons.difference(default_reasons))
    rows = [
        [
            label,
            f"{manifest.sizes[1].documents[label]:,}",
            *(f"{engine.dropped[reason].count:,}" if reason in engine.dropped else "0" for reason in reasons),
        ]
        for label, engine in manifest.engines.items()
    ]
    return StatsTable("Sentences kept and dropped", ["Engine", "Kept", *map(str.capitalize, reasons)], rows)


def _build_example_table(manifest: Manifest) -> StatsTable:
    rows = [
        [label, reason, example.source, example.output]
        for label, engine in manifest.engines.items()
        for reason, dropped in engine.dropped.items()
        for example in dropped.examples[:1]
    ]
    return StatsTable("Examples of dropped outputs", ["Engine", "Reason", "Source", "Output"], rows, 4)


def _build_agreement_table(manifest: Manifest) -> StatsTable:
    # Numbered columns keep a dozen long labels within a terminal's width.
    labels = list(manifest.engines)
    rows = []
    for number, label in enumerate(labels, 1):
        shares = manifest.agreement[label]
        cells = [f"{100 * shares[other]:.1f}" if other != label else "" for other in labels]
        rows.append([f"{number} {label}", *cells])
    header = ["Engine", *(str(number) for number in range(1, len(labels) + 1))]
    return StatsTable("Identical outputs, in percent", header, rows if len(labels) > 1 else [])
