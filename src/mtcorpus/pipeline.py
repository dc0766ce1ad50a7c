"""The build pipeline: recipe → sources → translations → dataset."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mtcorpus.builder import build_cache, provenance
from mtcorpus.builder.input_stamp import stamp_inputs
from mtcorpus.builder.live_outputs import add_live_outputs
from mtcorpus.builder.outputs import EngineOutputs
from mtcorpus.builder.pivots import is_pivot_only
from mtcorpus.builder.recorded_outputs import RecordedOutputs
from mtcorpus.builder.source_lines import limit_sentences
from mtcorpus.builder.writer import BuildInputs, write_dataset
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.common.omissions import collect_omissions
from mtcorpus.common.paths import get_cache_directory
from mtcorpus.dataset import versions
from mtcorpus.dataset.hashing import hash_json
from mtcorpus.dataset.manifest import SOURCE_LABEL
from mtcorpus.dataset.reader import Dataset
from mtcorpus.dataset.verify import find_integrity_errors
from mtcorpus.engines.base import Engine, Translation
from mtcorpus.engines.recorded import Recorded
from mtcorpus.formats.document import Work
from mtcorpus.recipe import Recipe, RecipeLike, find_recipe, load_recipe
from mtcorpus.settings import Component
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.passages import make_passages
from mtcorpus.translation.plan import Estimate
from mtcorpus.translation.run import estimate_translations, translate_texts
from mtcorpus.translation.store import get_store_stamp


@dataclass(frozen=True)
class Plan:
    """Result of a dry run: counts of works, source sentences and characters, and an estimate per engine."""

    works: int
    sentences: int
    characters: int
    engines: list[Estimate]


def plan(recipe: RecipeLike, *, limit: int | None = None) -> Plan:
    """Collect a recipe's sources and estimate the cost of translating them, without calling any engine.

    Args:
        recipe: A `Recipe`, the path of a recipe file, or the name of a shipped recipe.
        limit: Maximum number of source sentences. None means all.

    Returns:
        The size of the source text, and each engine's sentences, requests and cost in US dollars.

    Raises:
        UserError: The recipe is invalid, or its sources are unreadable or empty.
    """
    recipe = load_recipe(recipe)
    inputs = _collect_inputs(recipe, limit)
    sources = inputs.lines.sources
    count = len(sources)
    engines = _get_live_engines(recipe)
    passages = make_passages(engines, inputs.lines.works, recipe.source_lang)
    live_estimates = estimate_translations(engines, sources, recipe.pair, passages)
    estimates = {estimate.engine: estimate for estimate in live_estimates}
    for label in recipe.engines.keys() - estimates.keys():
        estimates[label] = Estimate(label, sentences=count, stored=count, characters=0, requests=0, cost=0.0)
    ordered_estimates = [estimates[label] for label in recipe.engines]
    return Plan(len(inputs.lines.works), count, sum(map(len, sources)), ordered_estimates)


def build(
    recipe: RecipeLike,
    out: str | Path | None = None,
    *,
    limit: int | None = None,
    options: RunOptions | None = None,
) -> Dataset:
    """Collect a recipe's sources, translate the sentences that the store lacks, and write a dataset.

    Args:
        recipe: A `Recipe`, the path of a recipe file, or the name of a shipped recipe.
        out: Output directory. The default is `datasets/NAME`, or `datasets/NAME-draft` with `limit`.
        limit: Maximum number of source sentences. The result is a draft, which any later build may replace.
        options: Budget and consent settings for the engines.

    Returns:
        The dataset in `out`.

    Raises:
        UserError: The recipe is invalid, an engine fails, the budget is too small, or `out` contains the
            same version with different rows or files that the build would overwrite.
    """
    recipe = load_recipe(recipe)
    directory = Path(out or Path("datasets", recipe.name if limit is None else f"{recipe.name}-draft"))
    if glob.has_magic(str(directory.resolve())):
        print_note(
            f"`datasets.load_dataset` cannot open {directory}: its path contains [, * or ?. Move it first."
        )
    # Validate the output directory before any paid request.
    versions.read_current_manifest(directory)
    if limit is None:
        versions.check_engine_labels(directory, recipe.version, list(_get_dataset_engines(recipe)))
    return _run_build(recipe, limit, directory, options or RunOptions(), keep_versions=True)


def build_in_cache(recipe: str | Path) -> Dataset:
    """Build an unversioned working copy of a dataset in the cache, replacing it if the recipe changed.

    Args:
        recipe: The path of a recipe file, or the name of a shipped recipe.

    Returns:
        The cached dataset.

    Raises:
        UserError: The build fails, or needs a confirmation, which only `build` requests.
    """
    recipe_path = find_recipe(recipe).resolve()
    loaded_recipe = load_recipe(recipe_path)
    directory = get_cache_directory() / "datasets" / f"{loaded_recipe.name}-{hash_json(str(recipe_path))[:8]}"
    versions.reset_corrupt_copy(directory)

    def reject_prompt(question: str) -> bool:
        raise UserError(f"{question}\nNothing was sent. To answer, run `mtcorpus build {recipe}` first.")

    return _run_build(loaded_recipe, None, directory, RunOptions(confirm=reject_prompt), keep_versions=False)


def _run_build(
    recipe: Recipe, limit: int | None, directory: Path, options: RunOptions, *, keep_versions: bool
) -> Dataset:
    engines, inputs = _get_live_engines(recipe), None
    # The stamp precedes any read, so that a file edited during this build is read again by the next.
    if not (input_key := stamp_inputs(recipe)):
        inputs = _collect_inputs(recipe, limit)
        passages = make_passages(engines, inputs.lines.works, recipe.source_lang)
        input_key = hash_json([inputs.compute_hash(), passages])
    if build_cache.is_current(directory, [input_key, limit, get_store_stamp() if engines else []]):
        return Dataset(directory)
    if inputs is None:
        inputs = _collect_inputs(recipe, limit)
        passages = make_passages(engines, inputs.lines.works, recipe.source_lang)
    for label in inputs.metadata["pivot_engines"]:
        print_note(f"'{label}' does not end in '{recipe.target_lang}', so it is only in the config `pivots`.")
    if engines:
        options = options.apply_budget_cap(recipe.budget)
        translate_texts(engines, inputs.lines.sources, recipe.pair, options, passages)
    store_stamp = get_store_stamp() if engines else []
    add_live_outputs(inputs, engines, passages, recipe.pair)
    with versions.open_staging_directory(directory) as staging_directory:
        manifest = versions.read_current_manifest(directory)
        has_same_inputs = manifest and manifest.inputs_hash == inputs.compute_hash()
        if not has_same_inputs or any(find_integrity_errors(Dataset(directory))):
            write_dataset(inputs, staging_directory)
            if keep_versions:
                versions.protect_versions(staging_directory, directory)
            versions.install_dataset(staging_directory, directory)
        build_cache.record_build(directory, [input_key, limit, store_stamp])
        return Dataset(directory)


def _get_dataset_engines(recipe: Recipe) -> dict[str, Component]:
    """Return the engines whose outputs are in `target_lang`, or the source text if `recipe` has no engine."""
    engines = recipe.engines or {SOURCE_LABEL: Recorded(type=SOURCE_LABEL, kind="human")}
    engines = {label: engine for label, engine in engines.items() if not is_pivot_only(engine, recipe.pair)}
    if not engines:
        raise UserError(f"No engine ends in target_lang '{recipe.target_lang}'. Check each chain's last hop.")
    return engines


def _get_live_engines(recipe: Recipe) -> dict[str, Engine]:
    return {label: engine for label, engine in recipe.engines.items() if isinstance(engine, Engine)}


def _collect_inputs(recipe: Recipe, limit: int | None) -> BuildInputs:
    """Read the source lines and the outputs of the recorded engines."""
    if not recipe.sources:
        raise UserError(f"Recipe '{recipe.name}' has no sources. Add a [[sources]] table.")
    if limit is not None and limit < 1:
        raise UserError(f"limit must be at least 1 sentence, got {limit}.")
    live_engines = _get_live_engines(recipe)
    recorded = {label: engine for label, engine in recipe.engines.items() if isinstance(engine, Recorded)}
    # Recorded files are validated against all lines. Without them, a draft downloads only the works it uses.
    with collect_omissions() as omissions:
        works = list(limit_sentences(_iter_works(recipe), None if recorded else limit))
    recorded_outputs = RecordedOutputs(recorded, works, recipe.target_lang, limit)
    if all(is_pivot_only(engine, recipe.pair) for engine in live_engines.values()):
        recorded_outputs.align_texts()
    lines, outputs = recorded_outputs.lines, recorded_outputs.outputs
    if not lines.sources:
        raise UserError(f"The sources of '{recipe.name}' have no sentences. Check their paths and filters.")
    if (live_engines or not recorded) and not all(lines.sources):
        raise UserError(f"A source of '{recipe.name}' has no text to translate. Use only recorded engines.")
    if not recipe.engines:
        outputs[SOURCE_LABEL] = EngineOutputs(map(Translation, lines.sources))
    routes = {label: engine.get_route(recipe.pair) for label, engine in live_engines.items()}
    engines = _get_dataset_engines(recipe)
    pivot_engines = {label: engine for label, engine in live_engines.items() if label not in engines}
    metadata = recipe.model_dump(exclude={"budget", "sources", "engines"}) | {
        "recipe": provenance.describe_settings(recipe),
        "omitted_works": [*omissions, *provenance.find_works_without_lines(works, lines)],
        "pivot_engines": {
            label: provenance.describe_credits(engine) for label, engine in pivot_engines.items()
        },
    }
    return BuildInputs(
        metadata=metadata,
        source_credits=list(map(provenance.describe_credits, recipe.sources)),
        engine_descriptions={label: provenance.describe_engine(engine) for label, engine in engines.items()},
        route_languages={label: [pair.source for _, pair in route] for label, route in routes.items()},
        lines=lines,
        outputs=outputs,
        recorded=recorded_outputs,
        is_draft=limit is not None,
    )


def _iter_works(recipe: Recipe) -> Iterator[Work]:
    """Yield the works of all sources, with a numeric suffix on duplicate ids."""
    used_ids: set[str] = set()
    for source in recipe.sources:
        for work in source.works(recipe.source_lang):
            work_id, suffix = work.id, 1
            while work_id in used_ids:
                suffix += 1
                work_id = f"{work.id} ({suffix})"
            used_ids.add(work_id)
            yield replace(work, id=work_id)
