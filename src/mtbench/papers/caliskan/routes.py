"""Read each engine's route from the manifest, and choose which engines to compare."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from mtbench.corpus import Corpus
from mtcorpus.text.languages import get_base_language

#: The longest route in the paper. Pooled scores exclude longer routes, to stay comparable.
MAX_PAPER_HOPS = 3
POOLED = "these together"


class Route(NamedTuple):
    engine: str
    #: The model or service behind the hops.
    translator: str
    languages: tuple[str, ...]

    @property
    def hops(self) -> int:
        return len(self.languages) - 1


class TranslatorDataset(NamedTuple):
    """The engines to compare in one translator attribution experiment."""

    name: str
    #: Each engine's label.
    labels: dict[str, str]
    #: The hop count of the routes, or 0 if it varies.
    hops: int


def read_routes(corpus: Corpus) -> list[Route]:
    """Return the route of each engine, sorted by hop count."""
    source, target = corpus.pair
    routes = []
    for engine, record in corpus.manifest.engines.items():
        if hops := list(_flatten_hops(record.settings.get("hops", ()))):
            models = dict.fromkeys(str(hop.get("model") or hop["type"]).rpartition("/")[2] for hop in hops)
            routes.append(Route(engine, " + ".join(models), (source, *(hop["to"] for hop in hops))))
        else:
            via = ("?",) if get_base_language(source) == get_base_language(target) else ()
            routes.append(Route(engine, engine, (source, *via, target)))
    return sorted(routes, key=lambda route: route.hops)


def _flatten_hops(hops: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for hop in hops:
        yield from _flatten_hops(hop["hops"]) if "hops" in hop else [hop]


def group_routes(routes: Iterable[Route], key: Callable[[Route], Hashable]) -> list[list[Route]]:
    groups = defaultdict(list)
    for route in routes:
        groups[key(route)].append(route)
    return list(groups.values())


def format_hop_count(hops: int) -> str:
    return "1 hop" if hops == 1 else f"{hops} hops"


def select_comparable_routes(routes: list[Route]) -> list[Route]:
    """Return the routes of at most `MAX_PAPER_HOPS` hops, or all routes if there are none."""
    return [route for route in routes if route.hops <= MAX_PAPER_HOPS] or routes


def plan_translator_datasets(routes: list[Route]) -> list[TranslatorDataset]:
    """Plan datasets labelled by translator (on one route, else on equal hop counts), then by engine."""
    datasets = []
    for group in group_routes(routes, lambda route: route.hops):
        hops = group[0].hops
        by_path = [
            TranslatorDataset("→".join(same_path[0].languages), _balance_labels(same_path), hops)
            for same_path in group_routes(group, lambda route: route.languages)
        ]
        by_hops = TranslatorDataset(format_hop_count(hops), _balance_labels(group), hops)
        datasets += _filter_multiclass(by_path) or _filter_multiclass([by_hops])
    if len(datasets) > 1:
        pooled = {engine: label for dataset in datasets for engine, label in dataset.labels.items()}
        datasets.append(TranslatorDataset(POOLED, pooled, 0))
    for group in [*group_routes(routes, lambda route: route.hops), routes]:
        hops = group[0].hops if group[0].hops == group[-1].hops else 0
        engines = {route.engine: route.engine for route in group}
        if not any(
            len(set(dataset.labels.values())) == len(engines) and dataset.labels.keys() == engines.keys()
            for dataset in datasets
        ):
            prefix = format_hop_count(hops) if hops else "all"
            datasets.append(TranslatorDataset(f"{prefix}, by engine", engines, hops))
    return _filter_multiclass(datasets)


def _balance_labels(routes: list[Route]) -> dict[str, str]:
    """Label the same number of engines per translator, in recipe order."""
    by_translator = group_routes(routes, lambda route: route.translator)
    return {route.engine: route.translator for rank in zip(*by_translator, strict=False) for route in rank}


def _filter_multiclass(datasets: list[TranslatorDataset]) -> list[TranslatorDataset]:
    return [dataset for dataset in datasets if len(set(dataset.labels.values())) > 1]
