"""A suite: the newest version of each task in a `suite.toml`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from mtbench.corpus import Corpus, load_corpus
from mtbench.evaluation.experiment import Experiment
from mtbench.leaderboard.files import load_toml_model
from mtbench.leaderboard.scoring import make_experiments
from mtbench.leaderboard.task import Task
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.settings import Settings

FORMAT_VERSION = 2
SUITE_FILE = "suite.toml"
OFFICIAL_SUITE_DIRECTORY = Path(__file__).parent

# The experiments of the last task that this process used. Consecutive submissions share their rounds.
_last_experiments: dict[str, dict[str, Experiment]] = {}


class SuiteFile(Settings):
    format_version: int = FORMAT_VERSION
    title: str = "Leaderboard"
    tasks: tuple[Task, ...] = ()

    @model_validator(mode="after")
    def _check_unique_versions(self) -> Self:
        terms_by_version: dict[tuple[str, int], dict[str, Any]] = {}
        for task in self.tasks:
            if terms_by_version.setdefault((task.name, task.version), task.get_terms()) != task.get_terms():
                raise ValueError(f"task '{task.name}' redefines version {task.version}. Use a new version.")
        return self


@dataclass(frozen=True)
class Suite:
    """The newest version of each task in a `suite.toml`.

    Attributes:
        directory: The directory of `suite.toml`.
        title: The title of the site.
        tasks: The tasks by name.
    """

    directory: Path
    title: str
    tasks: dict[str, Task]
    _corpora: dict[str, Corpus] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_official(self) -> bool:
        return self.directory.resolve() == OFFICIAL_SUITE_DIRECTORY.resolve()

    def experiment(self, name: str, corpus: str | None = None) -> Experiment:
        """Load a task's corpora, building them if necessary.

        Args:
            name: The task name.
            corpus: For a task that is a mean over several corpora: one of the keys of its `corpora`.

        Returns:
            The experiment, whose `rounds(size)` gives the train and test documents of each fold.

        Raises:
            UserError: `name` or `corpus` is unknown, or a corpus lacks the content hash that the task pins.
        """
        self.check_task_names([name])
        recipes = list(self.tasks[name].get_test_hashes())
        if corpus is None and len(recipes) == 1:
            corpus = recipes[0]
        if corpus not in recipes:
            raise UserError(f"For the task '{name}', corpus must be one of: {', '.join(recipes)}.")
        return self.get_experiments(name)[corpus]

    def get_experiments(self, name: str) -> dict[str, Experiment]:
        """Return the experiment on each test corpus of the task `name`, by recipe."""
        corpora = self.load_corpora(name)
        key = repr((self.tasks[name], [corpus.directory.resolve() for corpus in corpora.values()]))
        if key not in _last_experiments:
            _last_experiments.clear()
            _last_experiments[key] = make_experiments(self.tasks[name], corpora)
        return _last_experiments[key]

    def load_corpora(self, name: str) -> dict[str, Corpus]:
        """Return the test and training corpora of the task `name`, by recipe."""
        self.check_task_names([name])
        hashes = self.tasks[name].get_hashes()
        for recipe, content_hash in hashes.items():
            if recipe not in self._corpora:
                self._corpora[recipe] = load_recipe_corpus(recipe, self.directory)
            if (corpus := self._corpora[recipe]).content_hash != content_hash:
                raise UserError(
                    f"The task '{name}' pins the dataset version with hash {content_hash[:12]}, but "
                    f"{recipe} here has {corpus.content_hash[:12]} ({corpus.directory}). Restore that "
                    "version, or declare the task again with `mtbench task`."
                )
        return {recipe: self._corpora[recipe] for recipe in hashes}

    def check_task_names(self, names: Iterable[str]) -> None:
        """Raise `UserError` if any of `names` is not a task of this suite."""
        for name in names:
            if name not in self.tasks:
                raise UserError(f"There is no task '{name}'. {suggest_name(name, self.tasks)}")

    def compute_corpus_shares(self) -> dict[str, float]:
        """Return the fraction of the overall points for which each corpus is the test set, by recipe."""
        shares: defaultdict[str, float] = defaultdict(float)
        for task in self.tasks.values():
            for recipe in (recipes := task.get_test_hashes()):
                shares[recipe] += 1 / len(recipes) / len(self.tasks)
        return dict(shares)


def load_recipe_corpus(recipe: str, board: Path) -> Corpus:
    return load_corpus(board / recipe if (board / recipe).exists() else recipe)


def load_suite(board: str | Path = OFFICIAL_SUITE_DIRECTORY) -> Suite:
    """Load a board's suite.

    Args:
        board: A board directory. If it has no `suite.toml`, or by default, the official suite is loaded.

    Returns:
        The suite, with the newest version of each task.

    Raises:
        UserError: `suite.toml` is invalid or has a newer format version.
    """
    directory = Path(board) if (Path(board) / SUITE_FILE).is_file() else OFFICIAL_SUITE_DIRECTORY
    suite_file = load_toml_model(directory / SUITE_FILE, SuiteFile, FORMAT_VERSION)
    newest: dict[str, Task] = {}
    for task in suite_file.tasks:
        newest[task.name] = max(task, newest.get(task.name, task), key=lambda candidate: candidate.version)
    return Suite(directory, suite_file.title, newest)
