"""Where the header of a text file or a sheet is, and which rows below it are not data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyrelr.errors import InputError
from pyrelr.tables.cells import fold, looks_like_number, mark_of, may_be_thousands, quoted

# How many rows at the top decide the layout, and how many at the bottom may be summaries.
HEAD_ROWS = 200
TAIL_ROWS = 6

_ABSENT = re.compile(r"|NA|NaN|-+|-?[iI]nf|[nN][./][aAdD]\.?|[<>].*|#[A-Z].*")
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|mean|average|avg|median|std ?dev|stdev"
    r"|totaal|gemiddelde|summe|gesamt|mittelwert|moyenne)\s*:?"
)


class Record(NamedTuple):
    """A row that is not empty, with the number that its user sees."""

    row: int
    cells: list[str]


def used_width(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is filled."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def usual_width(records: Sequence[Record]) -> int:
    """Return the number of cells that the rows of data have."""
    rows = [cells for _, cells in records if any(map(looks_like_number, cells))]
    # Titles are at the top, so of two widths that are equally common the lower row's counts.
    widths = Counter(map(len, reversed(rows or [cells for _, cells in records])))
    return widths.most_common(1)[0][0]


def find_header(records: Sequence[Record]) -> int | None:
    """Return the index of the header among the first rows, or None if there is none.

    The header is the fullest row above the first row of data; a title or a note is shorter.
    """
    width = usual_width(records)
    lower = [cells for _, cells in records[len(records) // 2 :][-8:] if len(cells) == width]
    counts = Counter(i for cells in lower for i, c in enumerate(cells) if looks_like_number(c))
    numeric = [i for i, count in counts.items() if 2 * count >= len(lower)]

    def fullness(index: int) -> int:
        cells = records[index].cells
        names = {cell.strip() for cell in cells if not looks_like_number(cell)}
        names = {name for name in names if not _ABSENT.fullmatch(name)}
        return len(names) if used_width(cells) <= width else 0

    def is_data(cells: list[str]) -> bool:
        found = sum(i < len(cells) and looks_like_number(cells[i]) for i in numeric)
        return 2 * found > len(numeric) and len(cells) >= width - 1

    start = next((i for i, (_, cells) in enumerate(records) if is_data(cells)), None)
    if start is None:
        return max(range(len(records)), key=lambda i: used_width(records[i].cells))
    # A title such as "Case, 1234" can pass for data, so look a few rows further.
    for index in range(start + 1, min(start + 10, len(records) - 1)):
        cells = records[index].cells
        fuller = all(used_width(above) < used_width(cells) for _, above in records[:index])
        if fuller and not any(map(looks_like_number, cells)) and used_width(cells) <= width:
            start = index + 1
            break
    if _has_numbers_as_names(records[start].cells, records[start + 1 : start + 4]) and all(
        used_width(above) < used_width(records[start].cells) for _, above in records[:start]
    ):
        return start
    return max(filter(fullness, reversed(range(start))), key=fullness, default=None)


def _has_numbers_as_names(cells: list[str], below: Sequence[Record]) -> bool:
    """Say whether `cells` is a header such as "Item, 400, 410" above rows of decimals."""
    numbers = [i for i, cell in enumerate(cells) if looks_like_number(cell)]
    whole = [i for i in numbers if cells[i].strip().isdigit()]
    return (
        len(below) > 0
        and len(whole) == len(numbers) >= 2
        and all(
            len(row.cells) == len(cells) and not row.cells[i].strip().isdigit()
            for row in below
            for i in whole
        )
    )


def require_header(name: str, records: Sequence[Record]) -> int:
    """Return the index of the header; refuse a table that has none, or has data above it."""
    index = find_header(records)
    if index is None:
        raise InputError(
            f"{name} has no header that fits its rows of data (row {records[0].row} begins with "
            f"{quoted(records[0].cells[0])}). Put one row of column names above the data."
        )
    above = [row for row, cells in records[:index] if sum(map(bool, map(mark_of, cells))) >= 2]
    if len(above) >= 2:
        raise InputError(
            f"{name}, row {above[0]} looks like data, but stands above the header in row "
            f"{records[index].row}. Keep one table, with one header, in a file or sheet."
        )
    return index


def decimal_mark(name: str, head: Sequence[Record], columns: Mapping[int, str], usual: str) -> str:
    """Return the decimal mark of the first telling number in `columns` (index: name).

    1,234 is not telling. If all numbers are like it, the mark must be the `usual` one for the
    kind of file, and no column may hold both it and a number such as 987.
    """
    doubtful = []
    hundreds = set()
    for row, cells in head:
        for index in columns:
            text = cells[index].strip() if index < len(cells) else ""
            mark = mark_of(text)
            if mark and not may_be_thousands(text):
                return mark
            if mark:
                doubtful.append((row, index, text, mark))
            elif len(text) == 3 and text.isdigit():
                hundreds.add(index)
    for row, index, text, mark in doubtful:
        if mark != usual or index in hundreds:
            raise InputError(
                f"{name}, row {row}, column {quoted(columns[index])}: {quoted(text)} is "
                f"ambiguous, because {mark!r} could be a decimal mark or a thousands separator. "
                "Save the numbers with no thousands separator or with a fourth decimal, or give "
                f"read_table decimal={mark!r}."
            )
    return usual


def refuse_summary_rows(name: str, tail: Sequence[Record]) -> None:
    """Refuse a row of totals or means among the last rows: it would pass for a measurement."""
    for index, (row, cells) in enumerate(tail):
        for column, cell in enumerate(cells):
            if not index or not _SUMMARY.fullmatch(fold(cell)):
                continue
            # The replicates of a source that happens to have such a name stand together.
            beside = [other.cells[column : column + 1] for other in tail[index - 1 : index + 2]]
            if beside.count([cell]) == 1:
                raise InputError(
                    f"{name}, row {row} looks like a summary of other rows ({quoted(cell)}), not "
                    "a measurement. Remove it; or, if it is a measurement, give it another label."
                )
