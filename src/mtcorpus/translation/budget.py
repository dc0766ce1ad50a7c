"""The spending limit of a run, in US dollars."""

import threading
from collections.abc import Callable

from mtcorpus.common.errors import UserError

# Costs are summed as floats, and a budget equal to the estimate must suffice.
TOLERANCE_DOLLARS = 1e-9


def format_dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount == 0 or amount >= 0.1 else f"${amount:.6f}".rstrip("0")


class Budget:
    """A request reserves its maximum cost before it is sent, and settles its actual cost afterwards."""

    def __init__(self, limit: float, *, is_recipe_cap: bool = False) -> None:
        self.limit = limit
        self.spent = 0.0
        self._setting = "`budget` in the recipe" if is_recipe_cap else "--budget"
        self._reservations: list[float] = []
        self._condition = threading.Condition()

    def reserve_cost(self, compute_amount: Callable[[float], float]) -> float:
        """Block until an amount fits the budget, then reserve and return it.

        `compute_amount` receives the unreserved dollars. It is called again after each settlement, which
        may have revealed a higher cost per request.
        """
        with self._condition:
            while True:
                available = max(0.0, self.limit - self.spent - sum(self._reservations)) + TOLERANCE_DOLLARS
                if (amount := compute_amount(available)) <= available:
                    self._reservations.append(amount)
                    return amount
                if not any(self._reservations):
                    raise UserError(
                        f"The next request could exceed the budget of {format_dollars(self.limit)}, of which "
                        f"{format_dollars(self.spent)} is spent. "
                        f"Run the build again, or raise {self._setting}."
                    )
                self._condition.wait()

    def settle_cost(self, reserved: float, spent: float) -> None:
        with self._condition:
            self._reservations.remove(reserved)
            self.spent += spent
            self._condition.notify_all()


class CostBound:
    """An engine's maximum cost per request, raised by the largest overrun that its service has billed."""

    def __init__(self) -> None:
        self._factor, self._excess = 1.0, 0.0
        self._lock = threading.Lock()

    def adjust_maximum(self, maximum: float) -> float:
        # An overrun may be proportional to the text or constant, such as a hidden system prompt.
        return max(maximum * self._factor, maximum + self._excess)

    def record_cost(self, maximum: float, spent: float) -> None:
        if spent > maximum:
            with self._lock:
                self._factor = max(self._factor, spent / maximum if maximum else 1.0)
                self._excess = max(self._excess, spent - maximum)
