"""A five-fold word-pos-nb run in a new process, against plain NLTK and scikit-learn.

python benchmarks/word_pos_nb.py DATASET
"""

import json
import subprocess
import sys
from pathlib import Path
from time import perf_counter


def time_command(*command):
    start = perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return perf_counter() - start, json.loads(output)


dataset, mtbench = sys.argv[1], Path(sys.executable).with_name("mtbench")
mtbench_seconds, (result,) = time_command(
    mtbench, "run", dataset, "--methods", "word-pos-nb", "--sizes", "1", "--json"
)
baseline_seconds, accuracy = time_command(
    sys.executable, Path(__file__).with_name("plain_ngrams.py"), dataset
)
print(f"{result['n']:,} sentences")
print(f"plain {baseline_seconds:.1f} s (accuracy {accuracy:.3f})")
print(f"mtbench {mtbench_seconds:.1f} s ({result['accuracy']:.3f})")
print(f"{baseline_seconds / mtbench_seconds:.1f}x")
