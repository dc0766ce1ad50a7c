"""Group aligned rows into works."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from mtcorpus.formats.document import Work
from mtcorpus.text.normalise import normalise_text

_SPLIT_ALIASES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    "test": "test",
}


def group_rows(
    default_id: str,
    sentences: Sequence[str],
    translations: Mapping[str, Sequence[str]],
    metadata: Mapping[str, Sequence[str]],
) -> Iterator[Work]:
    """Yield one work per distinct (work, author), in order of first occurrence.

    `metadata` has any of the columns `work`, `author`, `split`, `title` and `domain`. Rows without a work id
    get `default_id` and `is_document=False`, and form one work per author and split.
    """
    empty_column = [""] * len(sentences)
    work_ids, authors, splits, titles, domains = (
        metadata.get(field, empty_column) for field in ("work", "author", "split", "title", "domain")
    )
    rows_by_key: dict[tuple[str, str, str], list[int]] = {}
    standard_splits = {split: _SPLIT_ALIASES.get(split.strip().lower(), "") for split in set(splits)}
    splits = [standard_splits[split] for split in splits]
    keys = zip(unify_spellings(work_ids), unify_spellings(authors), splits, strict=True)
    for row, (work_id, author, split) in enumerate(keys):
        rows_by_key.setdefault((work_id, author, "" if work_id else split), []).append(row)
    group_counts = Counter(work_id for work_id, _, _ in rows_by_key)
    start = 0
    for (work_id, author, _), rows in rows_by_key.items():
        row_splits = [splits[row] for row in rows]
        is_divided = len(set(row_splits)) > 1
        split = "" if is_divided else row_splits[0]
        id_parts = [work_id or default_id, *((author, split) if group_counts[work_id] > 1 else ())]
        is_contiguous = rows[0] == start and rows[-1] == start + len(rows) - 1
        yield Work(
            "/".join(filter(None, id_parts)),
            [sentences[row] for row in rows],
            title=titles[rows[0]].strip() if work_id else "",
            author=author,
            translations={label: [column[row] for row in rows] for label, column in translations.items()},
            credits={"domain": domains[rows[0]].strip()} if work_id and domains[rows[0]] else {},
            published_split=split,
            sentence_splits=row_splits if is_divided else (),
            is_document=bool(work_id),
            line_offsets=() if is_contiguous else [row - index for index, row in enumerate(rows, start)],
        )
        start += len(rows)


def unify_spellings(names: Sequence[str]) -> Iterator[str]:
    """Unify names that differ in case, width or a final full stop, as a work or engine has one name."""
    first_spellings: dict[str, str] = {}
    spellings = {}
    for name in dict.fromkeys(names):
        folded = unicodedata.normalize("NFKC", normalise_text(name)).casefold().removesuffix(".")
        spellings[name] = first_spellings.setdefault(folded, normalise_text(name))
    return map(spellings.__getitem__, names)
