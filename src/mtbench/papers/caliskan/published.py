"""The results that the paper reports."""

#: Dataset, hops (0 for a mixture) and accuracy, in Tables II and III.
TRANSLATOR_ACCURACIES = (
    ("en_de", 2, 0.9087),
    ("en_ja", 2, 0.9880),
    ("en_ja_de", 3, 0.9881),
    ("en_de & en_ja", 2, 0.9044),
    ("en_de & en_ja & en_ja_de", 0, 0.9113),
    ("french_translators", 1, 0.9275),
    ("dutch_translators", 1, 0.9444),
)
#: The same for Tables IV and V.
AUTHOR_ACCURACIES = (
    ("en_de_bing", 2, 0.9683),
    ("en_de_google", 2, 0.9762),
    ("en_ja_bing", 2, 1.0),
    ("en_ja_google", 2, 0.8968),
    ("en_ja_de_bing", 3, 0.7778),
    ("en_ja_de_google", 3, 0.8730),
    ("all_bing", 0, 0.9154),
    ("all_google", 0, 0.9153),
    ("all_translations", 0, 0.9154),
    ("french_google", 1, 1.0),
    ("french_languageweaver", 1, 1.0),
    ("french_systran", 1, 1.0),
    ("dutch_google", 1, 0.6042),
    ("dutch_languageweaver", 1, 0.7083),
    ("dutch_systran", 1, 0.7500),
)
ORIGINAL_ACCURACY = 0.9762

#: Figure 1 as the text describes it: each class's rank, for translators and for authors. Ties share a rank.
GAIN_RANKS = {
    "letter trigrams": (2, 1),
    "words": (1, 2),
    "letter bigrams": (4, 3),
    "function words": (3, 4),
    "letters": (5, 5),
    "word lengths": (6, 6),
    "character count": (7, 7),
    "characters per word": (7, 7),
    "punctuation": (7, 9),
    "special characters": (7, 9),
}


def get_accuracy_range(table: tuple[tuple[str, int, float], ...], hops: int) -> tuple[float, float] | None:
    """Return the minimum and maximum accuracy in `table` for routes of `hops` hops."""
    accuracies = [accuracy for _, count, accuracy in table if count == hops]
    return (min(accuracies), max(accuracies)) if accuracies else None
