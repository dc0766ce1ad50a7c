"""The dataset card: a YAML header that `datasets` reads, and a Markdown description."""

import hashlib
import re
from pathlib import Path
from typing import Any

from mtcorpus.dataset.manifest import Manifest
from mtcorpus.dataset.parquet import open_file
from mtcorpus.dataset.stats import build_tables, format_summary
from mtcorpus.text.languages import get_base_language

# Stored in every card, followed by a hash of the generated text. Existing cards are recognised by it.
_SEAL = "<!-- Add your own text below this line, and builds will keep it."
#: Per reason of omission. The manifest lists all.
_MAX_LISTED_WORKS = 500


def render_card(manifest: Manifest, directory: Path) -> str:
    import jinja2
    import yaml

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mtcorpus.dataset", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _escape_markdown
    credits = [*manifest.sources, *manifest.engines.values(), *manifest.pivot_engines.values()]
    citations = dict.fromkeys([manifest.citation, *(credit.citation for credit in credits)])
    body = environment.get_template("card.md.jinja").render(
        manifest=manifest,
        summary=format_summary(manifest),
        tables=build_tables(manifest, _MAX_LISTED_WORKS),
        sources=dict.fromkeys((source.type, source.origin, source.licence) for source in manifest.sources),
        # Omit a short form such as "Kocmi et al. 2023" if the full citation is present.
        citations=[
            text for text in citations if text and not any(full.startswith(f"{text}.") for full in citations)
        ],
    )
    header = yaml.safe_dump(_build_header(manifest, directory), sort_keys=False, allow_unicode=True)
    card = f"---\n{header}---\n{body}"
    return card + _make_seal(card)


def read_user_text(path: Path) -> str | None:
    """Return the text below the card's seal, or None if the seal is missing or the text above it changed."""
    text = path.read_text(encoding="utf-8", errors="replace")
    card = text.partition(_SEAL)[0]
    sealed_card = card + _make_seal(card)
    return text.removeprefix(sealed_card) if text.startswith(sealed_card) else None


def _make_seal(card: str) -> str:
    return f"{_SEAL} {hashlib.sha256(card.encode()).hexdigest()[:16]} -->\n"


def _escape_markdown(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(str(text).split()))


def _build_header(manifest: Manifest, directory: Path) -> dict[str, Any]:
    return {
        "pretty_name": manifest.name,
        "language": sorted(set(map(get_base_language, [manifest.source_lang, manifest.target_lang]))),
        # Sources and engines have separate terms, which the body lists.
        "license": "other",
        "task_categories": ["text-classification", "translation"],
        "tags": ["mtcorpus", "machine-translation", "stylometry"],
        "configs": [
            {
                "config_name": config,
                **({"default": True} if config == "sentences-1" else {}),
                "data_files": [{"split": split, "path": file.path} for split, file in files.items()],
            }
            for config, files in manifest.all_configs.items()
        ],
        "dataset_info": [
            {"config_name": config, "features": _build_features(manifest, directory, config)}
            for config in manifest.all_configs
        ],
    }


def _build_features(manifest: Manifest, directory: Path, config: str) -> list[dict[str, Any]]:
    import pyarrow.parquet as pq

    file = next(iter(manifest.all_configs[config].values()))
    with open_file(directory / file.path) as stream:
        dtypes: dict[str, Any] = {column.name: str(column.type) for column in pq.read_schema(stream)}
    if config.startswith("sentences-"):
        names = {str(index): label for index, label in enumerate(manifest.engines)}
        dtypes["engine"] = {"class_label": {"names": names}}
    return [{"name": name, "dtype": dtype} for name, dtype in dtypes.items()]
