"""The base class of source plugins."""

from abc import abstractmethod
from collections.abc import Iterator

from mtcorpus.formats.document import Work
from mtcorpus.settings import Component


class Source(Component):
    """Base class of source plugins. Its pydantic fields are the keys of a `[[sources]]` table."""

    @abstractmethod
    def works(self, lang: str) -> Iterator[Work]:
        """Yield the works of this source, in a deterministic order.

        Args:
            lang: The recipe's `source_lang`, as a standardised language tag.

        Yields:
            One `Work` per text.

        Raises:
            UserError: The input is missing or invalid.
        """
