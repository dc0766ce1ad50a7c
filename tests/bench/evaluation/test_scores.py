import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mtbench.evaluation import scores
from mtbench.text.typography import normalise_typography

label_strategy = st.sampled_from("abcd")
score_arrays = st.lists(st.integers(0, 9), min_size=1, max_size=150).map(np.array)


@given(
    st.lists(st.tuples(label_strategy, label_strategy, st.sampled_from("uvwxyz")), min_size=1, max_size=40)
)
def test_accuracy_and_macro_f1_equal_scikit_learns(rows):
    true_labels, predicted, groups = (np.array(column, dtype=object) for column in zip(*rows, strict=True))
    value, low, high = scores.estimate_score(scores.compute_group_tallies(true_labels == predicted, groups))
    assert value == pytest.approx(metrics.accuracy_score(true_labels, predicted))
    assert 0 <= low <= value <= high <= 1
    assert scores.compute_macro_f1(
        scores.compute_confusion_matrix(true_labels, predicted, "abcd")
    ) == pytest.approx(metrics.f1_score(true_labels, predicted, average="macro"))


@given(score_arrays, score_arrays)
def test_detection_scores_equal_scikit_learns(positives, negatives):
    true_labels, values = (
        np.repeat([1, 0], [len(positives), len(negatives)]),
        np.concatenate([positives, negatives]),
    )
    assert scores.compute_placements(positives, negatives).mean() == pytest.approx(
        metrics.roc_auc_score(true_labels, values)
    )
    fpr, tpr, _ = metrics.roc_curve(true_labels, values, drop_intermediate=False)
    expected = pytest.approx(tpr[fpr <= 0.05].max()) if len(negatives) >= 20 else None
    assert scores.compute_detection_rate(positives, negatives, 5) == expected


@pytest.mark.parametrize("groups", [8, 40])
def test_interval_has_nominal_coverage_with_heterogeneous_groups(groups):
    rng, group_ids = np.random.default_rng(1), np.repeat(np.arange(groups), 50)
    coverage_count = 0
    for _ in range(200):
        is_correct = rng.random(len(group_ids)) < rng.uniform(0.3, 0.9, groups)[group_ids]
        _, low, high = scores.estimate_score(scores.compute_group_tallies(is_correct, group_ids))
        coverage_count += low <= 0.6 <= high
    assert 0.91 <= coverage_count / 200 <= 0.99


def test_auroc_interval_has_nominal_coverage_with_few_negatives():
    rng, coverage_count = np.random.default_rng(2), 0
    positive_groups, negative_groups = np.repeat(np.arange(30), 20), np.arange(30)
    for _ in range(200):
        positives, negatives = rng.normal(1, 1, len(positive_groups)), rng.normal(0, 1, len(negative_groups))
        placements = (
            scores.compute_placements(positives, negatives),
            scores.compute_placements(-negatives, -positives),
        )
        _, low, high = scores.estimate_score(
            np.hstack(
                [
                    scores.compute_group_tallies(placements[0], positive_groups),
                    scores.compute_group_tallies(placements[1], negative_groups),
                ]
            )
        )
        coverage_count += low <= 0.7602 <= high
    assert coverage_count / 200 >= 0.9


def test_interval_is_wide_for_few_rows_or_one_group():
    assert scores.estimate_score(
        scores.compute_group_tallies(np.ones(20), np.arange(20))
    ).low == pytest.approx(0.839, abs=0.001)
    assert scores.estimate_score(scores.compute_group_tallies(np.ones(20), np.zeros(20))) == (1, 0, 1)


def test_chance_and_ceiling():
    true_labels = np.array(["a", "b", "b", "b"])
    assert scores.compute_chance_level(true_labels) == 0.75
    assert scores.compute_accuracy_ceiling(np.array(["same", "same", "x", "y"]), true_labels) == 0.75


@pytest.mark.parametrize(
    "variants",
    [
        [
            'He said, "It\'s 5 km - go..."',
            "He said ,“It’s 5km—go…”",
            "He  said,\u00a0« It`s 5 km -- go. . . »",
        ],
        ["彼は「AI」と言った。", '彼は "ＡＩ" と 言った.'],
        ["e-mail", "e‑mail", "e\u00ad–\u200bmail"],
    ],
)
def test_typographic_variants_normalise_to_the_same_text(variants):
    assert len({normalise_typography(text) for text in variants}) == 1


@given(st.text(st.sampled_from("aBé9 \n'\"“-—….,日の"), max_size=30))
def test_normalise_typography_preserves_letters_and_lines_and_is_idempotent(text):
    assert [c for c in normalise_typography(text) if c.isalnum() or c == "\n"] == [
        c for c in text if c.isalnum() or c == "\n"
    ]
    assert normalise_typography(normalise_typography(text)) == normalise_typography(text)
