"""Error and detection rates of `mtbench audit` on the held-out sets, as in docs/audit.md.

python benchmarks/audit.py [SET ...]
"""

import random
import sys
from collections import defaultdict
from functools import cache
from unittest.mock import patch

from audit_data import HELD_OUT, TestSet, load_test_set

from mtbench import Audit, Auditor
from mtbench.audit import auditor
from mtbench.audit.matching import match_sentences
from mtbench.audit.phrases import extract_phrases

#: Minimum words per chunk, and the maximum number of chunks per test set.
CHUNK_SIZES = {"250 words": (250, 30), "1,000 words": (1000, 5)}
SIZES = [*CHUNK_SIZES, "whole"]
CANDIDATE_COUNTS = {"1": 1, "2": 2, "3": 3, "all": None}
#: Whole texts per WMT24 set whose engine is absent.
WHOLE_ABSENT_COUNT = 1

#: Trial outcomes by measure, size, candidate count and test set.
trials: dict[tuple[str, str, str], dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
# The trials on one chunk share their tokenisation and sentence matching, which changes no result.
extract_cached, match_cached = cache(extract_phrases), cache(match_sentences)


def measure_chunk(name: str, data: TestSet, size: str, chunk: slice, rng: random.Random) -> None:
    def run_audit(lines: list[str], labels: list[str]) -> Audit:
        engines = {label: tuple(data.engines[label][chunk]) for label in labels}
        return Auditor(engines, tuple(data.source[chunk]), data.lang).audit(tuple(lines[chunk]))

    def record_trial(measure: str, column: str, audit: Audit, is_positive: bool) -> None:
        if audit.outcome != "too_little_text":
            trials[measure, size, column][name].append(is_positive)

    labels = rng.sample(list(data.engines), len(data.engines))
    is_wmt24 = name.startswith("wmt24")
    absent_labels = labels[:1] if size != "whole" else labels[:WHOLE_ABSENT_COUNT] if is_wmt24 else []
    for column, count in CANDIDATE_COUNTS.items():
        if size == "whole" and count:
            continue
        for lines in data.humans.values():
            audit = run_audit(lines, labels[:count])
            record_trial("Human: engine named", column, audit, audit.outcome == "named")
            record_trial(
                "Human: named or machine-like", column, audit, audit.outcome in ("named", "machine_like")
            )
            if count is None and size != "whole" and audit.engines:
                # The least favourable candidates: the engine nearest to the translation, and the farthest.
                nearest, *others = [
                    item.engine for item in sorted(audit.engines, key=lambda item: item.edit_rate)
                ]
                for rival_count in range(3):
                    audit = run_audit(lines, [nearest, *others[::-1][:rival_count]])
                    is_accused = audit.outcome in ("named", "machine_like")
                    record_trial(
                        "Human, worst candidates: named or machine-like",
                        str(rival_count + 1),
                        audit,
                        is_accused,
                    )
        for label, lines in data.post_edits.items():
            audit = run_audit(lines, [label, *(other for other in labels if other != label)][:count])
            record_trial("Post-edit: right engine", column, audit, audit.verdict == label)
            record_trial("Post-edit: wrong engine", column, audit, audit.verdict not in (label, None))
            record_trial(
                "Post-edit: named or machine-like", column, audit, audit.outcome in ("named", "machine_like")
            )
        for label in absent_labels:
            others = [other for other in labels if other != label]
            audit = run_audit(data.engines[label], rng.sample(others, len(others))[:count])
            group = "WMT24" if is_wmt24 else "other sets"
            record_trial(f"Absent engine, {group}: another named", column, audit, audit.outcome == "named")
            record_trial(
                f"Absent engine, {group}: machine-like", column, audit, audit.outcome == "machine_like"
            )
        if size == "250 words" and count in (1, None):
            audit = run_audit(data.engines[labels[0]], labels[:count])
            record_trial(
                "Raw copy: called raw", column, audit, (audit.verdict, audit.edit_level) == (labels[0], "raw")
            )
    extract_cached.cache_clear()
    match_cached.cache_clear()


def format_cell(measure: str, outcomes: dict[str, list[bool]]) -> str:
    """Return the pooled rate, and in brackets the count of the worst test set."""
    if not outcomes:
        return ""
    is_error = measure.startswith("Human") or measure.endswith(("wrong engine", "another named"))
    worst = (max if is_error else min)(outcomes, key=lambda name: sum(outcomes[name]) / len(outcomes[name]))
    pooled = [outcome for values in outcomes.values() for outcome in values]
    text = f"{sum(pooled) / len(pooled):.1%} of {len(pooled):,}"
    if sum(pooled) == (0 if is_error else len(pooled)):
        return text
    return f"{text} ({worst}: {sum(outcomes[worst])}/{len(outcomes[worst])})"


def main() -> None:
    for name in sys.argv[1:] or HELD_OUT:
        data, rng = load_test_set(name), random.Random(name)
        chunks = {size: data.sample_chunks(*limits) for size, limits in CHUNK_SIZES.items()}
        with patch.multiple(auditor, extract_phrases=extract_cached, match_sentences=match_cached):
            for size, items in (chunks | {"whole": [slice(None)]}).items():
                for chunk in items:
                    measure_chunk(name, data, size, chunk, rng)
        print(name, file=sys.stderr)
    print(f"| Measure | Text | {' | '.join(CANDIDATE_COUNTS)} |\n|{'---|' * (2 + len(CANDIDATE_COUNTS))}")
    for measure in sorted({key[0] for key in trials}):
        for size in SIZES:
            cells = [format_cell(measure, trials[measure, size, column]) for column in CANDIDATE_COUNTS]
            if any(cells):
                print(f"| {measure} | {size} | {' | '.join(cells)} |")
    print("\nPost-edits with the right engine, by set, for each candidate count:")
    for size in SIZES:
        for name in trials["Post-edit: right engine", size, "all"]:
            rows = [trials["Post-edit: right engine", size, column][name] for column in CANDIDATE_COUNTS]
            print(name, size, *(f"{sum(row)}/{len(row)}" for row in rows), sep="\t")


if __name__ == "__main__":
    main()
