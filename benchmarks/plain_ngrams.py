"""The thesis's method in plain NLTK and scikit-learn, tagging once: the baseline of the other benchmarks.

python benchmarks/plain_ngrams.py DATASET     (five folds of word + POS; needs NLTK's tagger weights)
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from nltk import NLTKWordTokenizer, PerceptronTagger, SnowballStemmer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


def analyse_sentences(sentences):
    """Return the (word, stem, tag) triples of every sentence."""
    tokeniser, tagger, stemmer = NLTKWordTokenizer(), PerceptronTagger(), SnowballStemmer("english")
    return [
        [(word, stemmer.stem(word), tag) for word, tag in tagger.tag(tokeniser.tokenize(sentence))]
        for sentence in sentences
    ]


def compute_accuracy(documents, labels, train, test, ngram_range=(1, 3)):
    """`documents` are tokens joined by spaces."""
    tfidf = TfidfVectorizer(
        token_pattern=r"\S+",
        lowercase=False,
        ngram_range=ngram_range,
        min_df=2,
        max_df=0.97,
        smooth_idf=False,
    )
    model = make_pipeline(tfidf, MultinomialNB()).fit(documents[train], labels[train])
    return model.score(documents[test], labels[test])


if __name__ == "__main__":
    table = pq.read_table(sorted(Path(sys.argv[1], "data").glob("sentences-1-*.parquet")))
    labels, folds = table["engine"].to_numpy(), table["fold"].to_numpy()
    analysed = analyse_sentences(table["text"].to_pylist())
    documents = np.array(
        [" ".join(f"{stem} {tag}" for _, stem, tag in triples) for triples in analysed], object
    )
    print(np.mean([compute_accuracy(documents, labels, folds != fold, folds == fold) for fold in range(5)]))
