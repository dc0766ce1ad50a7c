"""Build a corpus at the scale of Nishiyama 2017: 45,000 English sentences on four Apertium round trips.

python benchmarks/apertium_corpus.py ENGLISH.txt OUTPUT_DIRECTORY     (one sentence per line)
"""

import sys
from pathlib import Path

from mtcorpus import build, parse_recipe


def make_round_trip_engine(pivot, **return_hop_settings):
    hops = [{"type": "apertium", "to": pivot}, {"type": "apertium", "to": "en", **return_hop_settings}]
    return {"type": "chain", "hops": hops}


if __name__ == "__main__":
    source_path, output_directory = map(Path, sys.argv[1:])
    recipe = {
        "name": "apertium-round-trips",
        "version": "1.0.0",
        "source_lang": "en",
        "target_lang": "en",
        "sources": [{"type": "lines", "path": str(source_path.resolve())}],
        "engines": {pivot: make_round_trip_engine(pivot) for pivot in ("es", "gl", "eo")}
        | {"es-us": make_round_trip_engine("es", mode="spa-eng_US")},
    }
    print(build(parse_recipe(recipe), output_directory))
