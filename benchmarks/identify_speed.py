"""The CPU time of `mtbench train`, and of `mtbench identify` on one page and in bulk, as whole commands.

python benchmarks/identify_speed.py CORPUS OTHER...     (the texts to identify come from the others)
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mtbench import load_corpus


def measure_command(*arguments):
    """Run `mtbench` with `arguments`; return CPU seconds and peak memory in MB."""
    command = [Path(sys.executable).with_name("mtbench"), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


corpus, *test_corpora = sys.argv[1:]
pages = [
    text.replace("\n", " ")
    for test_corpus in test_corpora
    for text in load_corpus(test_corpus).samples(30).texts
]
with TemporaryDirectory() as name:
    model, page_directory, combined_file = Path(name, "model"), Path(name, "pages"), Path(name, "book.txt")
    page_directory.mkdir()
    for index, page in enumerate(pages):
        (page_directory / f"{index}.txt").write_text(page, encoding="utf-8")
    combined_file.write_text("\n\n".join(pages), encoding="utf-8")

    seconds, peak_mb = measure_command("train", corpus, "--out", model)
    print(f"train: {seconds:.1f} s, {peak_mb:.0f} MB; the model has {model.stat().st_size / 1e6:.1f} MB")
    seconds, peak_mb = sorted(measure_command("identify", model, page_directory / "0.txt") for _ in range(5))[
        2
    ]
    print(f"one page: {seconds:.2f} s (the median of five), {peak_mb:.0f} MB")
    for title, path in ((f"{len(pages)} pages", page_directory), ("the same as one file", combined_file)):
        seconds, peak_mb = measure_command("identify", model, path, "--json")
        print(
            f"{title}: {seconds:.1f} s, {30 * len(pages) / seconds:,.0f} sentences a second, {peak_mb:.0f} MB"
        )
