"""Estimates of the requests and cost of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mtcorpus.engines.base import Engine, Translation
from mtcorpus.engines.services.batch_api import BATCH_PRICE_FACTOR
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.text.languages import Pair
from mtcorpus.translation.batch_record import read_batch_record
from mtcorpus.translation.batches import is_sendable, make_batches, select_unique_texts
from mtcorpus.translation.store import Store, iterate_chunks, make_shelf_key


@dataclass
class Estimate:
    """Remaining work of one engine. The field names are keys of `build --dry-run --json`.

    Attributes:
        engine: The engine's label.
        sentences: Number of distinct source sentences.
        stored: Number of those with a stored translation.
        characters: Characters left to send, over all hops.
        requests: Requests left to send, over all hops.
        cost: Estimated cost in US dollars, or None if the engine is billed at an unknown price.
    """

    engine: str
    sentences: int
    stored: int
    characters: int = 0
    requests: int = 0
    cost: float | None = 0.0


@dataclass
class EnginePlan:
    estimate: Estimate
    #: The hops with untranslated texts.
    hops: list[tuple[Engine, Pair]] = field(default_factory=list)
    #: The largest reservation, in US dollars: that of one request, or of all requests to a batch API.
    max_request_cost: float = 0.0


def get_next_hop_input(translation: Translation) -> str:
    """Return the input of a chain's next hop: empty if `translation` has a problem."""
    return "" if translation.problem else " ".join(translation.text.split())


def read_next_hop_inputs(store: Store, key: str, texts: Sequence[str]) -> list[str]:
    """Return the next hop's input for every text that has a translation on the shelf `key`."""
    inputs: list[str] = []
    for chunk in iterate_chunks(texts):
        translations = store.read_translations(key, chunk)
        inputs += (get_next_hop_input(translations[text]) for text in chunk if text in translations)
    return inputs


def make_plans(
    store: Store, engines: Mapping[str, Engine], texts_by_label: Mapping[str, Sequence[str]], pair: Pair
) -> list[EnginePlan]:
    """Return one plan per engine for its distinct texts. A hop shared by engines is counted once."""
    counted_prefixes: set[tuple[str, ...]] = set()
    return [
        _make_plan(store, label, engine.get_route(pair), texts_by_label[label], counted_prefixes)
        for label, engine in engines.items()
    ]


def _make_plan(
    store: Store,
    label: str,
    route: list[tuple[Engine, Pair]],
    texts: Sequence[str],
    counted_prefixes: set[tuple[str, ...]],
) -> EnginePlan:
    plan = EnginePlan(Estimate(label, len(texts), len(texts)))
    keys = tuple(make_shelf_key(*hop) for hop in route)
    inputs = unique_inputs = texts
    # An untranslated text approximates its own translation as the input of later hops.
    pending: list[str] = []
    for hop_number, (hop, key) in enumerate(zip(route, keys, strict=True), 1):
        if missing := store.find_missing_texts(key, unique_inputs):
            plan.estimate.stored -= sum(map(set(missing).__contains__, inputs))
            pending += missing
        if pending:
            plan.hops.append(hop)
            # Any engine that shares a hop may be the one that runs it, so each needs a price.
            if hop[0].cost(pending[:1]) is None:
                plan.estimate.cost = None
            if keys[:hop_number] not in counted_prefixes:
                counted_prefixes.add(keys[:hop_number])
                _add_costs(plan, hop[0], _omit_submitted_texts(key, pending))
        if hop_number < len(route):
            inputs = list(filter(is_sendable, read_next_hop_inputs(store, key, inputs)))
            unique_inputs = select_unique_texts(inputs)
    return plan


def _omit_submitted_texts(key: str, texts: Sequence[str]) -> Sequence[str]:
    """Return the `texts` that are not in an outstanding batch of the shelf `key`, which is already paid."""
    record = read_batch_record(key)
    submitted_texts = set(record.texts if record else ())
    return [text for text in texts if text not in submitted_texts]


def _add_costs(plan: EnginePlan, engine: Engine, texts: Sequence[str]) -> None:
    estimate, maximum_costs = plan.estimate, [0.0]
    uses_batch_api = isinstance(engine, BatchChat) and engine.batch_api
    factor = BATCH_PRICE_FACTOR if uses_batch_api else 1.0
    for batch in make_batches(texts, engine.limits())[0]:
        estimate.requests += 1
        estimate.characters += sum(map(len, batch))
        if (cost := engine.cost(batch)) is None:
            estimate.cost = None
        elif estimate.cost is not None:
            estimate.cost += factor * cost.estimated
            maximum_costs.append(factor * cost.maximum)
    reserved_cost = sum(maximum_costs) if uses_batch_api else max(maximum_costs)
    plan.max_request_cost = max(plan.max_request_cost, reserved_cost)
