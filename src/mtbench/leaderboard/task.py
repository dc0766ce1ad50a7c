"""A task: an evaluation design, pinned to the content hashes of its corpora."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, model_validator

from mtbench.corpus import MIN_WORK_COUNT, Label
from mtbench.evaluation.splits import Split
from mtbench.evaluation.tracks import Track
from mtcorpus.settings import Settings

#: The fields that are passed to `Experiment` under the same name.
DESIGN_KEYS = (
    *("label", "split", "track", "engines", "train_engines", "test_engines"),
    *("min_works", "max_lines", "with_source"),
)
# These are terms even at their default value, as in format version 1.
_FIXED_TERMS = {
    "version",
    "content_hash",
    "train_content_hash",
    "label",
    "sizes",
    "track",
    "split",
    "engines",
}


class Task(Settings):
    """One version of a task. The fields are the keys of a `[[tasks]]` table in `suite.toml`."""

    name: Annotated[str, Field(pattern=r"^\w[\w.+-]{0,59}$")]
    version: PositiveInt
    group: Annotated[str, Field(max_length=60)] = ""
    description: str = ""
    #: A shipped recipe, a Hub id, or the path of a recipe or dataset relative to the suite's directory.
    recipe: str = ""
    content_hash: str = ""
    train_recipe: str = ""
    train_content_hash: str = ""
    label: Label
    sizes: Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
    track: Track
    split: Split = "grouped"
    engines: tuple[str, ...] = ()
    train_engines: tuple[str, ...] = ()
    test_engines: tuple[str, ...] = ()
    min_works: PositiveInt = MIN_WORK_COUNT
    max_lines: PositiveInt | None = None
    with_source: bool = False
    #: Content hashes by recipe, instead of `recipe`. The task's score is the mean over these corpora.
    corpora: dict[str, str] = Field(default_factory=dict)
    #: Content hashes by recipe, instead of `train_recipe`. Each of `corpora` is excluded from its own pool.
    train_corpora: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_corpora(self) -> Self:
        if bool(self.recipe) == bool(self.corpora):
            raise ValueError(f"task '{self.name}' needs either recipe and content_hash, or corpora.")
        if self.train_recipe and self.train_corpora:
            raise ValueError(f"task '{self.name}' has both train_recipe and train_corpora. Remove one.")
        if not all(self.get_hashes().values()):
            raise ValueError(f"task '{self.name}' lacks a content hash. Declare it with `mtbench task`.")
        if len(set(self.sizes)) < len(self.sizes):
            raise ValueError(f"task '{self.name}' lists a size twice.")
        return self

    def get_test_hashes(self) -> dict[str, str]:
        """Return the content hash of each test corpus, by recipe."""
        return self.corpora or {self.recipe: self.content_hash}

    def get_train_hashes(self) -> dict[str, str]:
        """Return the content hash of each training corpus, by recipe. Empty for cross-validation."""
        return {self.train_recipe: self.train_content_hash} if self.train_recipe else self.train_corpora

    def get_hashes(self) -> dict[str, str]:
        """Return the content hash of each test and training corpus, by recipe."""
        return self.get_test_hashes() | self.get_train_hashes()

    def list_parts(self) -> list[tuple[str, int]]:
        """Return the (recipe, size) of each result, in their stored order."""
        return [(recipe, size) for recipe in self.get_test_hashes() for size in self.sizes]

    def get_terms(self) -> dict[str, Any]:
        """Return the fields that scores depend on. The keys are stored and hashed in `results.json`."""
        terms = self.model_dump(mode="json", include=_FIXED_TERMS)
        terms |= self.model_dump(mode="json", include=set(DESIGN_KEYS), exclude_defaults=True)
        # Recipes are omitted, so that a corpus can move.
        for key, hashes in (("corpora", self.corpora), ("train_corpora", self.train_corpora)):
            if hashes:
                terms[key] = [content_hash[:16] for content_hash in hashes.values()]
        return terms
