"""User-controlled limits and permissions of a translation run."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mtcorpus.common.errors import UserError


@dataclass(frozen=True)
class RunOptions:
    """Limits and permissions of a translation run.

    Attributes:
        budget: Maximum spend of the run over all engines, in US dollars. None requires `trust` or
            `confirm` for any billed request.
        trust: Allow the recipe to spend up to its own `budget`, run commands, send API keys to hosts other
            than the vendor's, and set a `price` far below the list price.
        cluster: Address of a Dask scheduler whose workers run the local engines. Empty runs them here.
        confirm: Called with a yes/no question when a budget or consent is missing. None declines.
        budget_cap: The recipe's `budget`, in US dollars. It limits the spend but does not allow any.

    Raises:
        UserError: `budget` is negative or NaN.
    """

    budget: float | None = None
    trust: bool = False
    cluster: str = ""
    confirm: Callable[[str], bool] | None = None
    budget_cap: float | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and not self.budget >= 0:
            raise UserError(f"budget must be a non-negative number of US dollars, got {self.budget!r}.")

    def apply_budget_cap(self, cap: float | None) -> "RunOptions":
        """Return these options with `budget_cap` set to `cap` (US dollars), unless `cap` is None."""
        return self if cap is None else replace(self, budget_cap=cap)

    def ask_confirmation(self, question: str) -> bool:
        """Return the result of `confirm(question)`, or False if `confirm` is None."""
        return self.confirm is not None and self.confirm(question)
