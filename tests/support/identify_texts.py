"""Texts of the synthetic engines, for the tests of `identify`."""

from support.synthetic_engines import generate_translations

from mtbench.identify.metadata import TrainingCorpusInfo

ORIGIN = TrainingCorpusInfo("synthetic", "1.0.0", "0" * 64, "ja", "en", "engine")
DISTINCT_BIAS = 0.7
GERMAN = "Der Lehrer kaufte gestern in der Stadt ein großes Fenster, aber niemand wollte es tragen. " * 3


def make_page(engine, start=5000, count=30, bias=0.35):
    return " ".join(generate_translations(engine, range(start, start + count), bias))


def identify_pages(model, engine, count=30, closed_set=False, bias=0.35):
    starts = range(5000, 8000, 30)
    return list(
        model.identify_sentences(
            (("", generate_translations(engine, range(start, start + count), bias)) for start in starts),
            closed_set=closed_set,
        )
    )
