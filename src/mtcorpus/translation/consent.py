"""Consent and budget checks, which run before any request is sent."""

import math
from collections.abc import Sequence

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.translation.budget import Budget, format_dollars
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.plan import EnginePlan

#: A confirmed run may exceed its estimate by this factor, because retries and token counts vary.
_ESTIMATE_MARGIN = 1.25


def require_consent(plans: Sequence[EnginePlan], options: RunOptions) -> None:
    if options.trust:
        return
    label_by_action = {hop.needs_consent(): plan.estimate.engine for plan in plans for hop, _ in plan.hops}
    for action, label in label_by_action.items():
        if action and not options.ask_confirmation(f"The engine '{label}' wants to {action}. Allow it?"):
            raise UserError(
                f"The engine '{label}' wants to {action}. Nothing was sent. If you trust this recipe, "
                "pass --trust (in Python, RunOptions(trust=True))."
            )


def resolve_budget(plans: Sequence[EnginePlan], options: RunOptions) -> Budget:
    estimates = [plan.estimate for plan in plans]
    if unpriced := [estimate.engine for estimate in estimates if estimate.cost is None]:
        raise UserError(
            f"The engine '{unpriced[0]}' is billed at an unknown price, so no budget can be enforced. "
            "Nothing was sent. Set its `price` in the recipe: US dollars per million characters or, "
            "for a language model, [input, output] per million tokens. A server of your own has price = 0."
        )
    total_cost = sum(estimate.cost or 0.0 for estimate in estimates)
    cap = math.inf if options.budget_cap is None else options.budget_cap
    approved = options.budget_cap if options.budget is None and options.trust else options.budget
    if approved is None:
        approved = _request_budget(plans, total_cost, cap, options) if total_cost and cap else 0.0
    limit = min(approved, cap)
    if total_cost > limit * (1 + 1e-9):
        cost, budget = format_dollars(total_cost), format_dollars(limit)
        print_note(f"The estimated cost is {cost}. The run stops at the budget of {budget}.")
    return Budget(limit, is_recipe_cap=limit == cap)


def _request_budget(plans: Sequence[EnginePlan], total_cost: float, cap: float, options: RunOptions) -> float:
    """Return the spending limit that the user confirms, in US dollars, or raise UserError."""
    reserved_cost = sum(plan.max_request_cost for plan in plans)
    uncapped_limit = math.ceil(100 * (total_cost * _ESTIMATE_MARGIN + reserved_cost)) / 100
    limit = min(uncapped_limit, cap)
    estimates = [plan.estimate for plan in plans]
    costs = [f"{estimate.engine} {format_dollars(estimate.cost)}" for estimate in estimates if estimate.cost]
    quote = f"This costs about {format_dollars(total_cost)} ({', '.join(costs)})."
    if options.ask_confirmation(f"{quote} Spend up to {format_dollars(limit)}?"):
        return limit
    amount = f"{math.ceil(round(100 * limit, 6)) / 100:.2f}"
    raise UserError(
        f"{quote} Nothing was sent. To allow it, pass --budget {amount} "
        f"(in Python, RunOptions(budget={amount}))."
    )
