"""The tables of docs/identify.md: wrong verdicts and answer rates on the test trials.

python benchmarks/identify_errors.py [--write]

`--write` also updates src/mtbench/identify/error_rates.json, the rates that `identify` prints.
"""

import argparse
import json
import re
from collections import defaultdict
from itertools import permutations

import numpy as np
from identify_trials import (
    HUMAN,
    KNOWN,
    LANGUAGE,
    LENGTHS,
    RELATIVE,
    SHIFTED,
    UNKNOWN,
    list_leave_one_out_trials,
    list_test_trials,
)

from mtbench.identify.reliability import ERROR_RATES_PATH

LEFT_OUT, MIXED, CLOSED_SET = (
    "An engine left out of training",
    "One engine, called mixed",
    "With --closed-set",
)
SEEN_SOURCES = "Unknown engine, on the training sources"
# Pieces of a text from outside the corpus, per length, evenly spaced.
MAX_PIECES = {10: 40, 30: 25, 60: 12, 150: 6, 400: 3, 1000: 1}
SPLICE_LENGTH, MAX_SEAM_ERROR = 60, 10
REJECTION_REASONS = ("unsure", "unlike", "overlap")

#: Boolean outcomes by (measure, role, length), then by model.
outcomes = defaultdict(lambda: defaultdict(list))


def split_pieces(sentences, is_limited):
    for length in LENGTHS:
        starts = range(0, len(sentences) - length + 1, length)
        for start in starts[:: -(-len(starts) // MAX_PIECES[length]) or 1] if is_limited else starts:
            yield sentences[start : start + length]


def identify_pieces(model, pieces, closed_set=False):
    return model.identify_sentences((("", piece) for piece in pieces), closed_set=closed_set)


def record_results(trial, role, label, results):
    model_name = label if role == LEFT_OUT else trial.name
    for result in results:
        # A wrong name for any part counts against the whole text.
        verdicts = {finding.verdict for finding in (result, *result.parts)} - {None}
        outcomes["wrong", role, result.end][model_name].append(bool(verdicts - {label}))
        outcomes["right", role, result.end][model_name].append(result.verdict == label)
        if role == KNOWN:
            for reason in REJECTION_REASONS:
                outcomes["reason", reason, result.end][model_name].append(result.reason == reason)
        if role in (KNOWN, SHIFTED):
            outcomes["wrong", MIXED, result.end][model_name].append(result.reason == "mixed")


def apply_word_processor(text):
    text = re.sub(r"(^|[\s(])'", r"\1‘", re.sub(r'(^|[\s(])"', r"\1“", text))
    text = (
        text.replace('"', "”").replace("'", "’").replace("...", "…").replace("--", "—").replace(" - ", " – ")
    )
    return re.sub(r"(?<=\d) ", "\xa0", text.replace(". ", ".  "))


def measure_typography(trial, model, sentences):
    """Compare the answers for running text before and after a word processor's replacements."""
    for start in range(0, len(sentences) - 29, 150):
        text = " ".join(sentences[start : start + 30])
        plain, processed = model.identify(text), model.identify(apply_word_processor(text))
        outcomes["other", "Typography changes the answer", 30][trial.name].append(
            plain.answer != processed.answer
        )


def measure_splices(trial, model, known):
    """Splice different held-out sentences of every ordered pair of labels."""
    pairs = list(permutations(known, 2))
    starts = [index % 4 * SPLICE_LENGTH for index in range(len(pairs))]
    texts = [
        known[first][start:][:SPLICE_LENGTH] + known[second][start + SPLICE_LENGTH :][:SPLICE_LENGTH]
        for (first, second), start in zip(pairs, starts, strict=True)
    ]
    for closed_set in (False, True):
        suffix = ", with --closed-set" if closed_set else ""
        halves = (half for text in texts for half in (text[:SPLICE_LENGTH], text[SPLICE_LENGTH:]))
        half_results = identify_pieces(model, halves, closed_set)
        for pair, result in zip(pairs, identify_pieces(model, texts, closed_set), strict=True):
            half_verdicts = next(half_results).verdict, next(half_results).verdict
            verdicts = tuple(part.verdict for part in result.parts if part.verdict)
            measures = {
                "Seam found": any(abs(part.start - SPLICE_LENGTH) <= MAX_SEAM_ERROR for part in result.parts),
                f"Both parts named{suffix}": verdicts == pair,
                f"Both halves named as separate texts{suffix}": half_verdicts == pair,
                f"A third label named{suffix}": bool({result.verdict, *verdicts} - {None, *pair}),
                f"One verdict for the whole{suffix}": result.verdict is not None,
            }
            for name, value in list(measures.items())[closed_set:]:
                outcomes["other", name, 2 * SPLICE_LENGTH][trial.name].append(value)


def run_trial(trial, is_main, is_leave_one_out=False):
    for holdout in trial.holdouts:
        model, known = trial.fit_model(holdout), {}
        for name, role, label, sentences in trial.list_cases(holdout):
            pieces = list(split_pieces(sentences, is_limited=not name.startswith(trial.corpus)))
            # The model of half the lines serves only the lengths that a fifth cannot hold.
            if holdout[0] == 2:
                pieces = [piece for piece in pieces if len(piece) >= 400]
            record_results(
                trial, LEFT_OUT if is_leave_one_out else role, label, identify_pieces(model, pieces)
            )
            if is_main and role in (KNOWN, HUMAN):
                record_results(trial, f"{CLOSED_SET}: {role}", label, identify_pieces(model, pieces, True))
            if is_main and holdout[0] == 5 and role in (KNOWN, HUMAN, SHIFTED):
                measure_typography(trial, model, sentences)
            if role == KNOWN:
                known[label] = sentences
        if is_main and holdout[0] == 5:
            measure_splices(trial, model, known)
        if is_main and holdout == trial.holdouts[0]:
            for _, role, label, sentences in trial.list_cases(trial.holdouts[1]):
                if role == UNKNOWN:
                    record_results(
                        trial, SEEN_SOURCES, label, identify_pieces(model, split_pieces(sentences, False))
                    )


def compute_rates(key):
    """Return the mean of the models' rates, and the highest."""
    rates = [np.mean(values) for values in outcomes[key].values() if values] or [np.nan]
    return float(np.mean(rates)), float(np.max(rates))


def print_table(title, rows):
    print(
        f"\n| {title} | {' | '.join(f'{length:,}' for length in LENGTHS)} |\n|{'---|' * (len(LENGTHS) + 1)}"
    )
    for name, cells in rows:
        print(f"| {name} | {' | '.join(cells)} |")


def format_share(values):
    return f"{np.mean(values):.1%} ({sum(values)}/{len(values):,})" if values else ""


def format_cells(measure, role, model):
    lists = (outcomes[measure, role, length][model] for length in LENGTHS)
    if measure != "wrong":
        return [f"{np.mean(values):.0%}" if values else "" for values in lists]
    return list(map(format_share, lists))


def print_results(trials):
    main_name, roles = trials[0].name, (HUMAN, UNKNOWN, LANGUAGE, MIXED, KNOWN, SHIFTED, RELATIVE, LEFT_OUT)
    rates = {role: [compute_rates(("wrong", role, length)) for length in LENGTHS] for role in roles}
    print_table(
        "Wrong verdicts: mean (worst model)",
        [(role, [f"{mean:.1%} ({worst:.1%})" for mean, worst in rates[role]]) for role in roles],
    )
    main_roles = [*roles[:-1], SEEN_SOURCES, f"{CLOSED_SET}: {KNOWN}", f"{CLOSED_SET}: {HUMAN}"]
    print_table(
        f"Wrong verdicts of {main_name}",
        [(role, format_cells("wrong", role, main_name)) for role in main_roles],
    )
    rows = [(trial.name, format_cells("right", KNOWN, trial.name)) for trial in trials]
    rows += [
        (f"{main_name}: {role}", format_cells("right", role, main_name)) for role in (SHIFTED, main_roles[-2])
    ]
    print_table("Right verdicts", rows)
    print_table(
        f"No verdict for a known engine of {main_name}",
        [(f"`{reason}`", format_cells("reason", reason, main_name)) for reason in REJECTION_REASONS],
    )
    print(f"\n| Wrong verdicts at all lengths | {' | '.join(roles[:4])} |\n{'|---' * 5}|")
    for trial in trials:
        pooled = (
            [value for length in LENGTHS for value in outcomes["wrong", role, length][trial.name]]
            for role in roles[:4]
        )
        print(f"| {trial.name} | {' | '.join(map(format_share, pooled))} |")
    print()
    for (measure, name, length), values in outcomes.items():
        if measure == "other":
            print(f"{name} ({length} sentences): {sum(values[main_name])} of {len(values[main_name])}")


def write_error_rates():
    roles = {
        "human": HUMAN,
        "unknown_engine": UNKNOWN,
        "other_source_language": LANGUAGE,
        "variant": RELATIVE,
    }
    rows = [
        {"sentences": length}
        | {name: np.round(compute_rates(("wrong", role, length)), 4).tolist() for name, role in roles.items()}
        for length in LENGTHS
    ]
    ERROR_RATES_PATH.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


def run_benchmark():
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true")
    should_write, trials = parser.parse_args().write, list_test_trials()
    for trial in trials:
        run_trial(trial, is_main=trial is trials[0])
    for trial in list_leave_one_out_trials():
        run_trial(trial, is_main=False, is_leave_one_out=True)
    if should_write:
        write_error_rates()
    print_results(trials)


if __name__ == "__main__":
    run_benchmark()
