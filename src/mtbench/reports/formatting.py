"""Text that the terminal, the pages, the figures and the LaTeX tables share."""

from mtbench.evaluation.results import Result


def get_metric_label(result: Result) -> str:
    """Return the name of the ranking metric of `result`, capitalised for a heading."""
    return result.metric_name.replace("accuracy", "Accuracy")


def format_size(size: int) -> str:
    """Return a document size as "1 sentence" or "5 sentences"."""
    return f"{size} sentence{'s' * (size > 1)}"


def format_p_value(p_value: float) -> str:
    """Return `p_value` with three decimal places, or as "<0.001"."""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
