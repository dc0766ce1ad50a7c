"""Entry points that estimate, run and read translations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Engine, Translation
from mtcorpus.text.languages import Pair
from mtcorpus.translation.batches import is_sendable, make_placeholder_translation, select_unique_texts
from mtcorpus.translation.budget import TOLERANCE_DOLLARS, format_dollars
from mtcorpus.translation.consent import require_consent, resolve_budget
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.passages import Passage, uses_passages
from mtcorpus.translation.plan import EnginePlan, Estimate, get_next_hop_input, make_plans
from mtcorpus.translation.store import Store, iterate_chunks, make_shelf_key

PassagesByLabel = Mapping[str, Sequence[Passage]]


def estimate_translations(
    engines: Mapping[str, Engine], texts: Sequence[str], pair: Pair, passages: PassagesByLabel | None = None
) -> list[Estimate]:
    """Return each engine's remaining requests and cost for `texts`. Needs no API key and no model."""
    texts_by_label = _select_texts(engines, texts, pair, passages or {})
    with Store() as store:
        estimates = {
            plan.estimate.engine: plan.estimate for plan in make_plans(store, engines, texts_by_label, pair)
        }
        for label, engine_passages in (passages or {}).items():
            # The plan counts passages, but an estimate reports sentences.
            missing = set(
                store.find_missing_texts(make_shelf_key(engines[label], pair), texts_by_label[label])
            )
            stored_sentences = set(texts).difference(
                *(passage.sentences for passage in engine_passages if passage.text in missing)
            )
            estimates[label].sentences, estimates[label].stored = len(set(texts)), len(stored_sentences)
    return list(estimates.values())


def translate_texts(
    engines: Mapping[str, Engine],
    texts: Sequence[str],
    pair: Pair,
    options: RunOptions | None = None,
    passages: PassagesByLabel | None = None,
) -> None:
    """Translate `texts` with every engine and store the results. Stored translations are not requested again.

    Args:
        engines: Engines by label.
        texts: Source texts. Duplicates are translated once.
        pair: Source and target language.
        options: Budget, consent and cluster. The default allows no spending.
        passages: The result of `make_passages`, which replaces `texts` for the engines that it names.

    Raises:
        UserError: Consent or a budget is missing, or an engine failed. A failed engine does not stop the
            others: the error is raised after they have finished.
    """
    options = options or RunOptions()
    texts_by_label = _select_texts(engines, texts, pair, passages or {})
    if not (plans := _make_pending_plans(engines, texts_by_label, pair)):
        return
    from mtcorpus.translation.scheduler import Scheduler

    require_consent(plans, options)
    failures = _check_engines(plans, options)
    if failures:
        # The cost of a shared hop moves to an engine that can start.
        ready_engines = {label: engine for label, engine in engines.items() if label not in failures}
        if not (plans := _make_pending_plans(ready_engines, texts_by_label, pair)):
            raise UserError(_format_failures(failures, "cannot start"))
    budget = resolve_budget(plans, options)
    if failures:
        print_note(_format_failures(failures, "cannot start"))
    routes = {plan.estimate.engine: engines[plan.estimate.engine].get_route(pair) for plan in plans}
    with _open_engine_wrapper(options.cluster) as wrap_engine:
        failures |= Scheduler(budget, wrap_engine).run_routes(routes, texts_by_label)
    if budget.spent > budget.limit + TOLERANCE_DOLLARS:
        spent, limit = format_dollars(budget.spent), format_dollars(budget.limit)
        print_note(f"The run cost {spent}, over its budget of {limit}: a service billed above the maximum.")
    for error in failures.values():
        if not isinstance(error, UserError):
            raise error
    if failures:
        causes = _format_failures(failures, "did not finish")
        raise UserError(f"{causes}\nCompleted translations are stored. Run the same command again to resume.")


def read_stored_translations(engine: Engine, texts: Sequence[str], pair: Pair) -> Iterator[Translation]:
    """Read translations from the store, without sending any request.

    Args:
        engine: The engine whose translations are read.
        texts: Source texts.
        pair: Source and target language.

    Yields:
        One translation per text, in the order of `texts`.

    Raises:
        UserError: A text has no stored translation.
    """
    first_key, *later_keys = (make_shelf_key(*hop) for hop in engine.get_route(pair))
    with Store() as store:
        for chunk in iterate_chunks(texts):
            translations = _read_shelf(store, first_key, chunk)
            for key in later_keys:
                inputs = list(map(get_next_hop_input, translations))
                translations = list(map(_combine_hops, translations, _read_shelf(store, key, inputs)))
            yield from translations


def _select_texts(
    engines: Mapping[str, Engine], texts: Sequence[str], pair: Pair, passages: PassagesByLabel
) -> dict[str, list[str]]:
    """Return the distinct texts to send to each engine, by label."""
    texts_by_label = dict.fromkeys(engines, select_unique_texts(texts))
    for label, engine in engines.items():
        if label in passages:
            texts_by_label[label] = select_unique_texts(passage.text for passage in passages[label])
        elif any(uses_passages(hop) for hop, _ in engine.get_route(pair)):
            raise UserError(
                f"The engine '{label}' sets unit, which works only in a build and not in a chain."
            )
    return texts_by_label


def _make_pending_plans(
    engines: Mapping[str, Engine], texts_by_label: Mapping[str, Sequence[str]], pair: Pair
) -> list[EnginePlan]:
    with Store() as store:
        return [plan for plan in make_plans(store, engines, texts_by_label, pair) if plan.hops]


def _read_shelf(store: Store, key: str, texts: Sequence[str]) -> list[Translation]:
    translations = store.read_translations(key, texts)
    for text in texts:
        if text not in translations:
            if is_sendable(text):
                raise UserError(f"The store has no translation of '{text[:60]}'. Run the build again.")
            translations[text] = make_placeholder_translation(text)
    return [translations[text] for text in texts]


def _combine_hops(earlier: Translation, later: Translation) -> Translation:
    """Combine the results of consecutive hops. A problem in either hop applies to the chain."""
    if earlier.problem:
        return replace(earlier, text="")
    versions = " → ".join(filter(None, [earlier.model_version, later.model_version]))
    return Translation(later.text, later.problem, versions, later.created_at or earlier.created_at)


def _check_engines(plans: Sequence[EnginePlan], options: RunOptions) -> dict[str, Exception]:
    failures: dict[str, Exception] = {}
    for plan in plans:
        try:
            for engine, pair in plan.hops:
                # Cluster workers run this check themselves, so the client needs no model or program.
                if not (options.cluster and engine.limits().is_local):
                    engine.check(pair)
        except UserError as error:
            failures[plan.estimate.engine] = error
    return failures


def _open_engine_wrapper(cluster: str) -> AbstractContextManager[Callable[[Engine], Engine]]:
    if not cluster:
        return nullcontext(lambda engine: engine)
    from mtcorpus.translation.cluster import connect_cluster

    return connect_cluster(cluster)


def _format_failures(failures: Mapping[str, Exception], outcome: str) -> str:
    """Return one line per distinct error message, naming the engines that it affects."""
    labels_by_cause: dict[str, list[str]] = {}
    for label, error in failures.items():
        labels_by_cause.setdefault(str(error), []).append(f"'{label}'")
    return "\n".join(
        f"The engine{'s' * (len(labels) > 1)} {', '.join(labels)} {outcome}. {cause}"
        for cause, labels in labels_by_cause.items()
    )
