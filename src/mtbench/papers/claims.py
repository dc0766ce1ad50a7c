"""The result of testing a paper's claim, and the writer of claims.csv."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from mtbench.reports.page import write_csv

Verdict = Literal["holds", "does not hold", "unclear", "not tested"]
#: Two values, of which a claim says that the first is higher. None if they could not be measured.
Comparison = tuple[float, float] | None

HIGH_ACCURACY = 0.9


class ClaimResult(NamedTuple):
    """A published claim, tested on a corpus.

    Attributes:
        claim: The claim, as a sentence.
        measure: A description of the two compared values.
        verdict: "holds", "does not hold", "unclear" or "not tested".
        ours: The two values on this corpus, or None if the claim was not tested.
        published: The two values in the publication, or a summary of what it reports.
        reason: Why the claim was not tested, or was tested only in part.
    """

    claim: str
    measure: str
    verdict: Verdict
    ours: Comparison
    published: Comparison | str
    reason: str = ""


def get_verdict(low: float, high: float) -> Verdict:
    """Return the verdict for a confidence interval of the first value minus the second."""
    return "holds" if low > 0 else "does not hold" if high < 0 else "unclear"


def write_claims(directory: Path, results: Iterable[ClaimResult], published_columns: Sequence[str]) -> None:
    """Write claims.csv. `published_columns` has one name for a summary, or two for a comparison."""
    write_csv(
        directory / "claims.csv",
        ["claim", "measure", "verdict", "ours_first", "ours_second", *published_columns, "reason"],
        (
            [*result[:3], *_format_cells(result.ours), *_format_cells(result.published), result.reason]
            for result in results
        ),
    )


def _format_cells(values: Comparison | str) -> list[object]:
    if isinstance(values, str):
        return [values]
    return [round(value, 4) for value in values] if values else [None, None]
