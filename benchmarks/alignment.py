"""Measure the accuracy, time and memory of alignment on public data.

MTCORPUS_MIRROR=DIRECTORY python benchmarks/alignment.py
    [wmt] [gaps] [shifts] [textberg] [unguided] [novel] [--dev]

The weights were tuned on the --dev sets: Text+Berg's dev set and DEV_SETS.
"""

import json
import os
import resource
import sys
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from pathlib import Path
from time import process_time

from mtcorpus.builder.alignment.aligner import compute_alignment
from mtcorpus.builder.alignment.line_check import describe_misalignment
from mtcorpus.formats.plain_text import read_lines
from mtcorpus.text.normalise import normalise_text

MIRROR = Path(os.environ["MTCORPUS_MIRROR"], "raw.githubusercontent.com")
DEV_SETS = [(22, "de-en"), (22, "zh-en"), (22, "en-ja"), (24, "en-zh")]
TEST_SETS = [(23, "ja-en"), (23, "zh-en"), (23, "ru-en"), (23, "he-en"), (23, "en-cs"), (23, "en-zh")]
TEST_SETS += [(24, "en-de"), (24, "en-ja")]


def read_file(pattern):
    return [normalise_text(line) for line in read_lines(sorted(MIRROR.glob(pattern))[0])]


def read_wmt(year, pair):
    """Return the source, the reference, and the outputs of two online engines."""
    root = f"wmt-conference/wmt{year}-news-systems/*/txt"
    engine_patterns = [
        f"{pair}/ONLINE-{letter}.*" if year == 24 else f"*{pair}*[eE]-{letter}.*" for letter in "BA"
    ]
    patterns = [
        f"sources/*{pair}*",
        f"references/*{pair}*",
        *(f"system-outputs/{p}" for p in engine_patterns),
    ]
    return [read_file(f"{root}/{pattern}") for pattern in patterns]


def join_running_text(lines, pair):
    """Join a whole test set into one line, with no space where the target language has none."""
    return ("" if pair[-2:] in ("ja", "zh") else " ").join(filter(None, lines))


def compute_exact_share(source, lines, pair, guides):
    actual = compute_alignment(source, join_running_text(lines, pair), guides).list_translations()
    return sum((text or "") == line for text, line in zip(actual, lines, strict=True)) / len(lines)


def measure_wmt(is_dev):
    for year, pair in DEV_SETS if is_dev else TEST_SETS:
        source, reference, guide, engine = read_wmt(year, pair)
        shares = [compute_exact_share(source, lines, pair, [guide]) for lines in (engine, reference)]
        print(f"wmt{year} {pair}: exact lines: engine {shares[0]:.1%}, reference {shares[1]:.1%}")


def count_gap_results(source, lines, guide, pair):
    """Delete every 20th line, and insert a distant one 10 lines later. Return the shares that are found."""
    parts = [
        [] if index % 20 == 5 else [line, lines[index - len(lines) // 2]] if index % 20 == 15 else [line]
        for index, line in enumerate(lines)
    ]
    text = join_running_text([line for part in parts for line in part], pair)
    alignment = compute_alignment(source, text, [guide])
    actual, unmatched = alignment.list_translations(), set(alignment.list_unmatched_passages())
    deleted, inserted = actual[5::20], [part[1] for part in parts[15::20]]
    return deleted.count(None) / len(deleted), sum(line in unmatched for line in inserted) / len(inserted)


def measure_gaps(is_dev):
    for year, pair in DEV_SETS if is_dev else TEST_SETS:
        source, reference, guide, _ = read_wmt(year, pair)
        shares = count_gap_results(source, reference, guide, pair)
        print(f"wmt{year} {pair}: found {shares[0]:.0%} of deleted and {shares[1]:.0%} of inserted lines")


def measure_unguided(is_dev):
    """Align 100 lines at a time without a guide, and check the boundaries that are reported as reliable."""
    for year, pair in DEV_SETS if is_dev else TEST_SETS:
        source, reference, _, _ = read_wmt(year, pair)
        exact_count = reliable_count = correct_count = 0
        for start in range(0, len(source), 100):
            lines = reference[start : start + 100]
            alignment = compute_alignment(source[start : start + 100], join_running_text(lines, pair))
            exact_count += sum(map(str.__eq__, lines, map(str, alignment.list_translations())))
            offsets = accumulate((len(join_running_text([line, "."], pair)) - 1 for line in lines), initial=0)
            for (offset, _), expected, is_reliable in zip(
                alignment.spans, offsets, alignment.is_reliable, strict=False
            ):
                reliable_count += is_reliable
                correct_count += is_reliable and offset == expected
        print(
            f"wmt{year} {pair}, no guide: exact lines {exact_count / len(source):.1%}, reliable boundaries "
            f"{reliable_count / len(source):.1%}, of which exact {correct_count / reliable_count:.1%}"
        )


def measure_shifts(is_dev):
    """Shift a run of lines by one, between 25 aligned lines on each side. Only lengths are compared."""
    test_sets = [read_wmt(year, pair)[:2] for year, pair in (DEV_SETS if is_dev else TEST_SETS)]
    for run_length in 0, 5, 10, 20, 40:
        detections = []
        for source, reference in test_sets:
            for start in range(0, len(source) - 100, 100):
                rows = slice(start, start + run_length + 50)
                lines = reference[rows]
                lines.insert(25 + run_length, lines.pop(25))
                detections.append(bool(describe_misalignment(source[rows], lines)))
        print(f"{run_length} shifted lines: detected in {sum(detections)} of {len(detections)} files")


def convert_to_beads(spans, sentences):
    """Return the connected components of source lines and target sentences, as pairs of index tuples."""
    offsets = list(accumulate((len(sentence) + 1 for sentence in sentences), initial=0))
    beads, omitted = [], []
    for line, (start, end) in enumerate(spans):
        targets = set(range(bisect_right(offsets, start) - 1, bisect_left(offsets, end)))
        if start == end and beads and start not in offsets and start + 1 < offsets[-1]:
            beads[-1][0].add(line)  # An omitted line inside a sentence is part of that sentence's bead.
        elif start == end:
            omitted.append(({line}, set()))
        elif beads and beads[-1][1] & targets:
            beads[-1] = (beads[-1][0] | {line}, beads[-1][1] | targets)
        else:
            beads.append(({line}, targets))
    inserted = set(range(len(sentences))).difference(*(targets for _, targets in beads))
    beads += omitted + [(set(), {index}) for index in inserted]
    return {(tuple(sorted(lines)), tuple(sorted(targets))) for lines, targets in beads}


def compute_textberg_scores(is_dev):
    """Return strict precision, recall and F1. As in Vecalign, only precision counts one-sided beads."""
    google = read_file(f"rsennrich/Bleualign/*/eval/eval{1957 if is_dev else 1989}.google.fr")
    german = read_file(f"rsennrich/Bleualign/*/eval/eval{1957 if is_dev else 1989}.de")
    separators = [-1, *(index for index, line in enumerate(german) if line == ".EOA"), len(german)]
    correct_count = actual_count = recalled_count = expected_count = 0
    for number, (start, stop) in enumerate(pairwise(separators)):
        prefix = "thompsonb/vecalign/*/bleualign_data/" + ("dev" if is_dev else f"test{number}")
        source, target, gold = (read_file(f"{prefix}.{suffix}") for suffix in ("de", "fr", "defr"))
        expected = {tuple(tuple(json.loads(side)) for side in line.split(":")) for line in gold}
        alignment = compute_alignment(source, "\n".join(target), [google[start + 1 : stop]])
        actual = convert_to_beads(alignment.spans, target)
        correct_count += len(actual & expected)
        actual_count += len(actual)
        recalled_count += sum(map(all, actual & expected))
        expected_count += sum(map(all, expected))
    precision, recall = correct_count / actual_count, recalled_count / expected_count
    return precision, recall, 2 * precision * recall / (precision + recall)


def measure_textberg(is_dev):
    print(
        "Text+Berg: strict precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(
            *compute_textberg_scores(is_dev)
        )
    )


def measure_novel(is_dev):
    """Time one text of over 100,000 words. Run it alone, so that the peak memory is its own."""
    test_sets = [read_wmt(23, pair) for pair in ("ja-en", "zh-en", "ru-en")]
    source, reference, guide, _ = (
        [line for lines in column for line in lines] for column in zip(*test_sets, strict=True)
    )
    for guides in [guide], []:
        start = process_time()
        compute_alignment(source, " ".join(reference), guides)
        print(
            f"{len(' '.join(reference).split()):,} words, {len(guides)} guide(s): "
            f"{process_time() - start:.1f} s, "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
        )


if __name__ == "__main__":
    measures = {
        "novel": measure_novel,
        "wmt": measure_wmt,
        "gaps": measure_gaps,
        "shifts": measure_shifts,
        "textberg": measure_textberg,
        "unguided": measure_unguided,
    }
    for name in [argument for argument in sys.argv[1:] if argument != "--dev"] or measures:
        measures[name]("--dev" in sys.argv)
