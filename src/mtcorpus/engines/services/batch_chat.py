"""Base class of the chat model adapters whose vendor has a batch API."""

from abc import abstractmethod
from typing import Self

from pydantic import Field, model_validator

from mtcorpus.engines.services.address import get_host, is_loopback
from mtcorpus.engines.services.batch_api import BatchApi
from mtcorpus.engines.services.chat import Chat


class BatchChat(Chat):
    #: Whether to use the batch API. Not in the store key, because it does not affect the output.
    batch_api: bool = Field(default=False, exclude=True)

    @model_validator(mode="after")
    def _validate_batch_host(self) -> Self:
        # Another host may not give the discount that the budget assumes.
        is_vendor = self.match_vendor() == next(iter(self.api.vendors))
        if self.batch_api and not (is_vendor or is_loopback(get_host(self.base_url))):
            raise ValueError(f"batch_api works only with {self.api.url}. Remove it or base_url.")
        return self

    @abstractmethod
    def make_batch_api(self) -> BatchApi: ...
