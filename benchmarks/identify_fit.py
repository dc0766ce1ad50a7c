"""Fit the open-set test of `identify` on the development trials, and write its open_set.json.

python benchmarks/identify_fit.py

Run it after a change to `fingerprint` or to the test's features, then run identify_errors.py.
"""

import json
from functools import cache

import numpy as np
from identify_trials import (
    HUMAN,
    KNOWN,
    LANGUAGE,
    LENGTHS,
    RELATIVE,
    SHIFTED,
    UNKNOWN,
    list_development_trials,
)

from mtbench.classifiers.calibration import compute_anchor_weights
from mtbench.features.views import encode_views
from mtbench.identify import open_set
from mtbench.identify.decision import find_closed_set_reasons
from mtbench.identify.scoring import score_passages
from mtbench.identify.segments import split_segments

FIT_LENGTHS = (5, *LENGTHS)
MAX_PASSAGES_PER_TEXT = 40
# An unknown engine is hardest to reject on text of the training corpus's own kind, so that case is a role.
UNKNOWN_IN_CORPUS = "Unknown engine, in the corpus"
ROLE_WEIGHTS = {KNOWN: 1, SHIFTED: 0.5, HUMAN: 4, UNKNOWN: 1, UNKNOWN_IN_CORPUS: 2, LANGUAGE: 2, RELATIVE: 0}
# A right label for other text is chance as much as skill.
INCIDENTAL_WEIGHT = 0.2
MAX_ERROR_RATES = {HUMAN: 0.005, UNKNOWN: 0.02, UNKNOWN_IN_CORPUS: 0.02, LANGUAGE: 0.01}
# The limits apply to every model, so a threshold is the mean of those that the worst few models need.
WORST_MODEL_COUNT = 2
SMOOTHNESS_PENALTY, SIZE_PENALTY, NEWTON_STEPS = 0.3, 0.003, 10


@cache
def encode_sentences(sentences, lang):
    return encode_views(split_segments(sentences)[0], lang)


def score_trial(trial_index, trial):
    """Yield a dict of arrays, with a row per passage, for every text of `trial`."""
    for holdout in trial.holdouts:
        model = trial.fit_model(holdout)
        statistics = model.metadata.open_set
        for name, role, label, sentences in trial.list_cases(holdout):
            encoded = encode_sentences(tuple(sentences), trial.lang)
            spans = [
                (start, start + length)
                for length in FIT_LENGTHS
                for start in range(
                    0, len(encoded) - length + 1, max(length // 2, len(encoded) // MAX_PASSAGES_PER_TEXT)
                )
            ]
            passages, _ = score_passages(model.scorer, model.phrase_index, encoded.join_texts(spans))
            probabilities = model.scorer.calibration.predict_probabilities(passages.scores, passages.sizes)
            is_in_corpus = role == UNKNOWN and name.startswith(trial.corpus)
            constants = {"trial": trial_index, "role": UNKNOWN_IN_CORPUS if is_in_corpus else role}
            yield {key: np.full(len(spans), value) for key, value in constants.items()} | {
                "length": np.diff(spans)[:, 0],
                "estimated_length": statistics.estimate_lengths(passages),
                "features": statistics.compute_features(passages, probabilities),
                "is_right": np.array(model.labels)[probabilities.argmax(axis=1)] == label,
                "is_candidate": find_closed_set_reasons(passages, probabilities) == "",
            }


def collect_passages():
    rows = [row for index, trial in enumerate(list_development_trials()) for row in score_trial(index, trial)]
    return {key: np.concatenate([row[key] for row in rows]) for key in rows[0]}


def fit_regression(inputs, targets, weights):
    """Return logistic regression coefficients, penalised for differing between neighbouring lengths."""
    identity = np.eye(len(open_set.COEFFICIENT_LENGTHS))
    differences = np.diff(identity, axis=0)
    length_penalty = SMOOTHNESS_PENALTY * differences.T @ differences + SIZE_PENALTY * identity
    penalty = np.kron(length_penalty, np.eye(inputs.shape[1] // len(identity)))
    coefficients = np.zeros(inputs.shape[1])
    for _ in range(NEWTON_STEPS):
        predicted = 1 / (1 + np.exp(-inputs @ coefficients))
        hessian = inputs.T * (weights * predicted * (1 - predicted)) @ inputs + penalty
        coefficients -= np.linalg.solve(
            hessian, inputs.T @ (weights * (predicted - targets)) + penalty @ coefficients
        )
    return coefficients


def find_threshold(log_odds, trials, max_error_rate):
    """Return the log odds that `max_error_rate` of the passages of the worst `trials` exceed."""
    quantiles = [
        np.quantile(log_odds[trials == trial], 1 - max_error_rate, method="lower")
        for trial in np.unique(trials)
    ]
    return np.sort(quantiles)[-WORST_MODEL_COUNT:].mean()


def fit_parameters(passages):
    roles, lengths, is_right, is_candidate = (
        passages[key] for key in ("role", "length", "is_right", "is_candidate")
    )
    # Every model has the same weight in every role and at every length.
    role_names, role_ids = np.unique(roles, return_inverse=True)
    cells = np.column_stack([passages["trial"], role_ids, lengths])
    _, cell_ids, cell_sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    weights = np.array([ROLE_WEIGHTS[name] for name in role_names])[role_ids] / cell_sizes[cell_ids]
    weights[is_right & np.isin(roles, [HUMAN, LANGUAGE])] *= INCIDENTAL_WEIGHT

    basis = compute_anchor_weights(open_set.COEFFICIENT_LENGTHS, passages["estimated_length"]).T
    inputs = (basis[:, :, None] * passages["features"][:, None]).reshape(len(basis), -1)
    coefficients = fit_regression(inputs[is_candidate], is_right[is_candidate], weights[is_candidate])
    wrong_log_odds = np.where(is_candidate & ~is_right, inputs @ coefficients, -np.inf)
    thresholds = [
        max(
            find_threshold(wrong_log_odds[mask], passages["trial"][mask], max_error_rate)
            for role, max_error_rate in MAX_ERROR_RATES.items()
            if (mask := (roles == role) & (lengths == length)).any()
        )
        for length in FIT_LENGTHS
    ]
    return {
        "coefficients": coefficients.reshape(basis.shape[1], -1).round(3).tolist(),
        "lengths": FIT_LENGTHS,
        # Long passages are too few to justify a lower threshold.
        "thresholds": np.maximum.accumulate(thresholds).round(2).tolist(),
    }


if __name__ == "__main__":
    open_set.PARAMETERS_PATH.write_text(json.dumps(fit_parameters(collect_passages())) + "\n")
