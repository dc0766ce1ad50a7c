"""Time and peak memory of each command and its Python function, on 1%, 10% and all of a corpus.

Usage: python benchmarks/commands.py DATASET

Every figure comes from a new process. A command's time includes starting Python; a function's is the
call alone, with whatever it imports on first use. Prints a Markdown table.
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DIVISORS = (100, 10, 1)
CALL_BY_COMMAND = {
    "mtcorpus extract page.txt": "mtcorpus.read_document('page.txt')",
    "mtcorpus import table.csv --out new": "mtcorpus.import_translations('table.csv', 'new')",
    "mtcorpus import source.txt --translation a=page.txt --translation b=text.txt --out new": (
        "mtcorpus.import_translations('source.txt', 'new', translations={'a': 'page.txt', 'b': 'text.txt'})"
    ),
    "mtcorpus build recipe.toml --out built": "mtcorpus.build('recipe.toml', 'built')",
    "mtcorpus verify built": "mtcorpus.verify('built')",
    "mtbench run built --methods fingerprint --sizes 1,5": "mtbench.run('built', ['fingerprint'], [1, 5])",
    "mtbench train built --out model": "mtbench.train('built', 'model')",
    "mtbench identify model page.txt": "mtbench.load_model('model').identify_files('page.txt')",
    "mtbench audit built --suspect e0": "mtbench.audit_corpus('built', 'e0')",
}
CALL = """
import time, pathlib, mtbench, mtcorpus
start = time.perf_counter()
{}
pathlib.Path("seconds").write_text(str(time.perf_counter() - start))
"""


def write_inputs(dataset, root):
    import mtcorpus

    corpus = mtcorpus.Dataset(dataset)
    rows = [list(row.values()) for row in corpus.parallel().select(["source", *corpus.engines]).to_pylist()]
    labels = [f"e{number}" for number in range(len(corpus.engines))]
    recipe = f'name = "timed"\nsource_lang = "{corpus.pair.source}"\ntarget_lang = "{corpus.pair.target}"\n'
    recipe += '[[sources]]\ntype = "table"\npath = "table.csv"\n'
    recipe += "".join(f'[engines.{label}]\ntype = "recorded"\n' for label in labels)
    for divisor in DIVISORS:
        directory, part = root / str(divisor), rows[: len(rows) // divisor]
        directory.mkdir()
        with (directory / "table.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["source", *labels], *part])
        (directory / "page.txt").write_text("\n".join(row[1] or "-" for row in part), encoding="utf-8")
        (directory / "source.txt").write_text("\n".join(row[0] for row in part), encoding="utf-8")
        (directory / "text.txt").write_text(" ".join(row[2] or "" for row in part), encoding="utf-8")
        (directory / "recipe.toml").write_text(recipe, encoding="utf-8")
        built = mtcorpus.build(directory / "recipe.toml", directory / "built")
        print(f"1/{divisor}: {len(part):,} lines, {len(built.documents()):,} translated sentences")


def measure_process(arguments, directory):
    """Return the wall time in seconds and the peak memory in MB."""
    shutil.rmtree(directory / "new", ignore_errors=True)
    start = time.perf_counter()
    child = subprocess.Popen(arguments, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed in {directory}: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main(dataset):
    with tempfile.TemporaryDirectory() as scratch:
        # In a child, because a process inherits its parent's peak memory.
        subprocess.run([sys.executable, __file__, dataset, scratch], check=True)
        for command, call in CALL_BY_COMMAND.items():
            commands, calls = [], []
            for directory in (Path(scratch, str(divisor)) for divisor in DIVISORS):
                measure_process([sys.executable, "-c", CALL.format(call)], directory)
                calls.append(float((directory / "seconds").read_text()))
                commands.append(measure_process(command.split(), directory))
            cells = [
                f"{total:.1f} ({call_seconds:.1f})"
                for (total, _), call_seconds in zip(commands, calls, strict=True)
            ]
            cells += [
                f"{commands[2][0] / commands[1][0]:.1f}×",
                " / ".join(f"{mb:,.0f}" for _, mb in commands),
            ]
            print(f"| `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_inputs(sys.argv[1], Path(sys.argv[2]))
    else:
        main(sys.argv[1])
