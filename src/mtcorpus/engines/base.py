"""The `Engine` base class and the types that engines return and raise."""

import datetime
import hashlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from mtcorpus.settings import Component
from mtcorpus.text.languages import Pair

Problem = Literal["truncated", "refused", "rejected", "commentary", "unknown-token"]

DEFAULT_OUTAGE_THRESHOLD = 10


@dataclass(frozen=True, slots=True)
class Translation:
    """An engine's output for one text.

    Attributes:
        text: The translated text.
        problem: Why the output is unusable, or None. It is then stored but excluded from datasets.
        model_version: The model version that the engine reports, if any.
        created_at: UTC time of receipt, such as `2027-01-31T12:00:00Z`. The store sets it.
        cost: Billed amount in US dollars, if the response reports usage.
    """

    text: str
    problem: Problem | None = None
    model_version: str = ""
    created_at: str = field(default="", compare=False)
    cost: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Limits:
    """Batching and concurrency limits for calls of `Engine.translate`.

    Attributes:
        items: Maximum number of texts in a batch.
        concurrency: Maximum number of concurrent calls.
        is_local: Whether the engine computes on this machine. Local engines run one at a time,
            on batches of texts of similar length.
        size: Maximum sum of `measure` over the texts of a batch.
        measure: Returns the size of a text, in the unit of `size`. Defaults to characters.
    """

    items: int = 32
    concurrency: int = 1
    is_local: bool = False
    size: int = 1_000_000
    measure: Callable[[str], int] = len


class Cost(NamedTuple):
    """The cost of one batch.

    Attributes:
        estimated: Expected cost in US dollars.
        maximum: Upper bound in US dollars.
    """

    estimated: float = 0.0
    maximum: float = 0.0


class BadBatch(Exception):
    """The engine rejects a batch. The scheduler splits the batch to isolate the rejected text."""


@dataclass
class TryAgain(Exception):
    """A transient failure. The scheduler retries the batch.

    Attributes:
        reason: Description of the failure, shown to the user.
        is_throttled: Whether the engine is overloaded or rate-limited. The scheduler then slows down.
        is_billed: Whether the service may have charged for the failed request.
        retry_after_seconds: Delay that the service requests before the next attempt.
    """

    reason: str
    is_throttled: bool = False
    is_billed: bool = False
    retry_after_seconds: float = 0.0

    def __str__(self) -> str:
        return self.reason


def compute_digest(value: str) -> str:
    """Return a 16-digit hash that replaces a private value, such as a path or a host, in an identity."""
    return hashlib.sha256(value.encode(errors="surrogateescape")).hexdigest()[:16]


def _format_date(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime.date) else value


class Engine(Component):
    """Base class of translation engines. Its fields are the keys of an `[engines.LABEL]` table.

    Attributes:
        snapshot: A date or a name that is part of the store key. A new value translates all texts again,
            and the store keeps the earlier translations.
        outage_threshold: Number of consecutive failures, or of identical replies to different texts, at
            which the engine stops. 0 disables the check. None means 10, or 0 for a local model.
    """

    snapshot: Annotated[str, BeforeValidator(_format_date)] = ""
    outage_threshold: int | None = Field(default=None, ge=0, exclude=True)

    @abstractmethod
    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        """Translate one batch. Called from up to `Limits.concurrency` threads.

        Args:
            texts: The source texts.
            pair: The source and target languages.

        Returns:
            One translation per text, in the order of `texts`.

        Raises:
            TryAgain: The failure is transient.
            BadBatch: The engine rejects at least one of `texts`.
            UserError: The engine cannot continue.
        """

    def limits(self) -> Limits:
        """Return the engine's batch size and concurrency limits."""
        return Limits()

    def get_outage_threshold(self) -> int:
        """Return `outage_threshold` or its default."""
        if self.outage_threshold is not None:
            return self.outage_threshold
        # A local model is deterministic, so a later run would only repeat its failures.
        return 0 if self.limits().is_local else DEFAULT_OUTAGE_THRESHOLD

    def identity(self) -> dict[str, Any]:
        """Return the settings that determine the output, for the store key and the manifest.

        Settings with an empty default value are omitted, so adding such a field changes no store key.
        """
        settings = self.model_dump(mode="json", exclude={"origin", "licence", "citation"})
        settings["type"] = self.type or type(self).__name__
        non_default_settings = self.model_dump(mode="json", exclude_defaults=True)
        return {
            name: value
            for name, value in settings.items()
            if name in non_default_settings or value not in (None, "", [], {})
        }

    def cost(self, texts: Sequence[str]) -> Cost | None:
        """Return the cost of translating `texts` as one batch, or None if the price is unknown."""
        return Cost()

    def needs_consent(self) -> str:
        """Return the action that needs consent, phrased to follow "The engine wants to", or "" if none."""
        return ""

    def get_route(self, pair: Pair) -> list[tuple["Engine", Pair]]:
        """Return the engines that translate a text for `pair`, in order, with their language pairs."""
        return [(self, pair)]

    def check(self, pair: Pair) -> None:
        """Raise UserError if an API key, a program or support for `pair` is missing. Sends no request."""

    def open(self, pair: Pair) -> None:
        """Acquire the resources to translate `pair`. Not called if all translations are stored."""

    def close(self) -> None:
        """Release the resources that `open` acquired."""
