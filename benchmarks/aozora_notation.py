"""Compare single-core Aozora Bunko parsing throughput with the PyPI parsers that are installed.

python benchmarks/aozora_notation.py DIRECTORY     (a site mirror, or any directory of its zip files)

The alternatives are `aozora` and `aozorabunko-extractor`. Every parser gets the same decoded texts.
"""

import sys
from contextlib import suppress
from pathlib import Path
from time import perf_counter

from mtcorpus.formats.aozora.text import parse_text_file
from mtcorpus.formats.limits import read_zip_member

file_contents = [read_zip_member(path, ".txt") for path in Path(sys.argv[1]).rglob("[0-9]*.zip")]
texts = [data.decode("cp932") for data in file_contents]
megabytes = sum(map(len, file_contents)) / 1e6

parsers = {"mtcorpus": parse_text_file}
with suppress(ImportError):
    import aozora

    parsers["aozora (parse only)"] = aozora.Document
    parsers["aozora (to HTML)"] = lambda text: aozora.Document(text).to_html()
with suppress(ImportError):
    from aozorabunko_extractor.cli import clean_text

    parsers["aozorabunko-extractor"] = lambda text: [clean_text(line) for line in text.splitlines()]


def measure_seconds(parser):
    start = perf_counter()
    for text in texts:
        parser(text)
    return perf_counter() - start


print(f"{len(file_contents)} works, {megabytes:.1f} MB in cp932; best of five runs")
for name, parser in parsers.items():
    print(f"{name:24} {megabytes / min(measure_seconds(parser) for _ in range(5)):6.1f} MB/s")
