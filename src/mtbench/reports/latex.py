"""LaTeX tables, for `\\input` in a document that loads `booktabs`."""

import re
from collections.abc import Sequence

from mtbench.evaluation.chrf import ChrfMatrix
from mtbench.evaluation.results import Result
from mtbench.evaluation.significance import Comparison
from mtbench.reports.formatting import format_p_value, format_size, get_metric_label

# Brackets and asterisks are grouped, because `\\` and the rules would read them as their arguments.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def escape_latex(text: str) -> str:
    """Return `text` as LaTeX that prints it literally, on one line."""
    return re.sub("-(?=-)", "-{}", " ".join(text.split()).translate(_ESCAPES))


def format_results_table(results: Sequence[Result], description: str) -> str:
    """Return a table with a row per method and a column per size. The best scores are bold."""
    sizes = sorted({result.size for result in results})
    best_scores = {size: max(result.score for result in results if result.size == size) for size in sizes}
    rows: dict[str, list[str]] = {}
    for result in sorted(results, key=lambda result: result.size):
        low, high = result.auroc_ci or result.ci
        score = f"{100 * result.score:.1f}"
        score = f"\\textbf{{{score}}}" if result.score == best_scores[result.size] else score
        row = rows.setdefault(result.method, [escape_latex(result.method)])
        row.append(f"{score} {{\\scriptsize ({100 * low:.1f}--{100 * high:.1f})}}")
    header = ["Method", *map(format_size, sizes)]
    caption = f"{get_metric_label(results[0])} in percent, with 95% intervals: {description}."
    return _format_table(header, list(rows.values()), caption, [result.signature for result in results])


def format_significance_table(comparisons: Sequence[Comparison]) -> str:
    """Return a table with a row per size and pair of methods."""
    rows = [
        [
            escape_latex(pair.method),
            escape_latex(pair.baseline),
            str(pair.size),
            f"{100 * pair.difference:.1f}",
            f"$[{100 * pair.ci_low:.1f}, {100 * pair.ci_high:.1f}]$",
            f"${format_p_value(pair.p_holm)}$",
        ]
        for pair in comparisons
    ]
    header = ["Method", "Baseline", "Sentences", "Difference", r"95\% interval", "$p$"]
    caption = "Differences in points. Paired permutation test over groups, Holm-corrected within each size."
    return _format_table(header, rows, caption, text_column_count=2)


def format_chrf_table(chrf: ChrfMatrix) -> str:
    """Return a table with a row per hypothesis and a numbered column per reference."""
    rows = [
        [
            f"{row + 1} {escape_latex(name)}",
            *("--" if row == column else f"{score:.1f}" for column, score in enumerate(chrf.scores[row])),
        ]
        for row, name in enumerate(chrf.engines)
    ]
    header = ["Hypothesis", *(str(column + 1) for column in range(len(chrf.engines)))]
    caption = f"chrF2 of each row against each column as the reference, on {chrf.line_count:,} lines."
    return _format_table(header, rows, caption)


def _format_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    caption: str,
    comments: Sequence[str] = (),
    text_column_count: int = 1,
) -> str:
    header_line, *row_lines = (" & ".join(cells) + r" \\" for cells in (header, *rows))
    lines = [
        *(f"% {' '.join(comment.split())}" for comment in comments),
        r"\begin{table}",
        r"\centering\small",
        f"\\begin{{tabular}}{{{('l' * text_column_count).ljust(len(header), 'r')}}}",
        r"\toprule",
        header_line,
        r"\midrule",
        *row_lines,
        r"\bottomrule",
        r"\end{tabular}",
        f"\\caption{{{escape_latex(caption)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
