"""A trained model."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mtbench.identify.batch import Batch
from mtbench.identify.distinctive_phrases import PhraseIndex
from mtbench.identify.inputs import InputText, read_files, split_text
from mtbench.identify.metadata import ModelMetadata
from mtbench.identify.result import Identification
from mtbench.identify.storage import read_model, write_model
from mtbench.methods.fingerprint.scorer import Scorer

_BATCH_SENTENCES = 20_000


def load_model(path: str | Path) -> "Model":
    """Load a model.

    Args:
        path: A file written by `train` or `Model.save`.

    Returns:
        The model.

    Raises:
        UserError: If the file is missing, is damaged or has a newer format version.
    """
    return Model(*read_model(Path(path)))


class Model:
    """Identifies the engine or author of a text. Returned by `train` and `load_model`.

    Attributes:
        labels: The engines or authors that the model distinguishes.
        lang: The language code of the training texts.
    """

    def __init__(self, metadata: ModelMetadata, scorer: Scorer) -> None:
        self.metadata, self.scorer = metadata, scorer
        self.labels, self.lang = metadata.labels, metadata.origin.lang
        self.phrase_index = PhraseIndex(metadata.habits, scorer)

    def __repr__(self) -> str:
        return f"<Model of {self.metadata.origin.corpus}: {', '.join(self.labels)}>"

    def save(self, path: str | Path) -> None:
        """Write the model to `path`.

        Raises:
            UserError: If `path` is an existing file that is not a model.
        """
        write_model(Path(path), self.metadata, self.scorer)

    def identify(self, text: str, name: str = "text", *, closed_set: bool = False) -> Identification:
        """Identify one text.

        Args:
            text: Running text; it is normalised and split into sentences.
            name: The `file` attribute of the result.
            closed_set: Assert that one of `labels` made the text. More texts then get a verdict, including
                those of any other origin.

        Returns:
            The verdict, probabilities and evidence.
        """
        return next(self._identify_texts([split_text(name, text, self.lang)], closed_set))

    def identify_files(
        self, *paths: str | Path, closed_set: bool = False, encoding: str | None = None
    ) -> list[Identification]:
        """Identify every file separately.

        Args:
            *paths: Files, directories to search, or `-` for standard input.
            closed_set: As for `identify`.
            encoding: The encoding of text files. If None, it is detected.

        Returns:
            One result per file.

        Raises:
            UserError: If a named file cannot be read.
        """
        return list(self._identify_texts(read_files(paths, self.lang, encoding), closed_set))

    def identify_sentences(
        self, texts: Iterable[tuple[str, Sequence[str]]], *, closed_set: bool = False
    ) -> Iterator[Identification]:
        """Identify texts that are already normalised and segmented, such as those of a dataset.

        Args:
            texts: Pairs of a name and a list of sentences.
            closed_set: As for `identify`.

        Returns:
            A lazy iterator with one result per text, in order.
        """
        return self._identify_texts(
            (InputText(name, list(sentences)) for name, sentences in texts), closed_set
        )

    def write_evidence(self, results: Sequence[Identification], path: str | Path) -> None:
        """Write a printable HTML report to `path`, with the verdicts of `results` and their evidence."""
        from mtbench.identify.pages import write_evidence

        write_evidence(Path(path), self.metadata, results)

    def write_profile(self, path: str | Path) -> None:
        """Write an HTML page to `path` with every label's distinctive phrases and the model's reliability."""
        from mtbench.identify.pages import write_profile

        write_profile(Path(path), self.metadata)

    def _identify_texts(self, texts: Iterable[InputText], closed_set: bool) -> Iterator[Identification]:
        for batch in _group_texts(texts):
            yield from Batch(
                self.metadata, self.scorer, self.phrase_index, batch, closed_set
            ).identify_texts()


def _group_texts(texts: Iterable[InputText]) -> Iterator[list[InputText]]:
    batch, sentence_count = [], 0
    for text in texts:
        batch.append(text)
        if (sentence_count := sentence_count + len(text.sentences) + 1) >= _BATCH_SENTENCES:
            yield batch
            batch, sentence_count = [], 0
    if batch:
        yield batch
