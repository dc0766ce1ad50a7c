"""CPU time and peak memory of `read_document` per format, on a small and a tenfold file. Linux only.

Usage: python benchmarks/formats.py [WORD_COUNT]
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.documents import BILINGUAL_WRITERS, DOCUMENT_WRITERS  # noqa: E402

GERMAN_SENTENCE = "Die Fähre verließ die Insel im Morgengrauen, und niemand hatte mit Regen gerechnet"


def read_peak_megabytes() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure_reading(warm_up_path: str, path: str) -> None:
    """Print the CPU seconds and the growth of peak memory for reading `path`, without imports."""
    from mtcorpus import read_document

    read_document(warm_up_path, "en")
    start_megabytes, start_seconds = read_peak_megabytes(), time.process_time()
    read_document(path, "en")
    print(json.dumps([time.process_time() - start_seconds, read_peak_megabytes() - start_megabytes]))


def write_input(directory: Path, name: str, word_count: int) -> Path:
    """Write about `word_count` English words: paragraphs of four sentences, or one segment per sentence."""
    text = " ".join(path.read_text("utf-8") for path in sorted(ROOT.glob("corpora/sample-texts/*/*.txt")))
    pool = [sentence.strip() for sentence in re.findall(r"[A-Z][^.!?\n]+\.", text)]
    sentence_count = word_count * len(pool) // len(" ".join(pool).split())
    sentences = random.Random(0).choices(pool, k=sentence_count)
    if name in BILINGUAL_WRITERS:
        pairs = [(sentence, f"{GERMAN_SENTENCE} ({index}).") for index, sentence in enumerate(sentences)]
        content = BILINGUAL_WRITERS[name](pairs)
    else:
        paragraphs = [" ".join(sentences[start : start + 4]) for start in range(0, len(sentences), 4)]
        content = DOCUMENT_WRITERS[name](paragraphs)
    path = directory / f"{word_count}-{name}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def print_table(word_count: int) -> None:
    print(
        f"| File | {word_count:,} words: s | MB | {10 * word_count:,} words: s | MB |\n|---|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as directory:
        for name in DOCUMENT_WRITERS | BILINGUAL_WRITERS:
            counts = (200, word_count, 10 * word_count)
            warm_up_path, *paths = (write_input(Path(directory), name, count) for count in counts)
            commands = ([sys.executable, __file__, "--measure", warm_up_path, path] for path in paths)
            results = [json.loads(subprocess.check_output(command)) for command in commands]
            cells = " | ".join(f"{seconds:.2f} | {megabytes:.0f}" for seconds, megabytes in results)
            print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure_reading(*sys.argv[2:])
    else:
        print_table(int(sys.argv[1]) if sys.argv[1:] else 50_000)
