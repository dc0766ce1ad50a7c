"""Time mtbench's tagger against NLTK's, on one core, with NLTK's weights and the same tokens.

python benchmarks/tagging.py CORPUS
"""

import sys
from time import perf_counter

from nltk import PerceptronTagger

from mtbench import load_corpus
from mtbench.text.tokens import words
from mtbench.text.weights import load_tagger

tokens = words(load_corpus(sys.argv[1]).samples(1).texts)
sentences = tokens.lists()
nltk_tagger, tagger = PerceptronTagger(), load_tagger("en", "nltk")[0]
tagger.tag(words(["Load the kernel."]))

start = perf_counter()
expected_tags = [[tag for _, tag in nltk_tagger.tag(sentence)] for sentence in sentences]
middle = perf_counter()
actual_tags = tagger.tag(tokens)
end = perf_counter()

print(f"{len(tokens.ids):,} tokens; the tags are equal: {actual_tags.lists() == expected_tags}")
print(f"NLTK {middle - start:.2f} s, mtbench {end - middle:.3f} s: {(middle - start) / (end - middle):.0f}x")
