"""CSV, TSV and the output of R's write.table, read a block of lines at a time."""

import csv
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from itertools import chain, count, islice

import numpy as np

from pyrelr.arrays import Floats, Ints
from pyrelr.errors import InputError
from pyrelr.tables import limits
from pyrelr.tables.base import Cells
from pyrelr.tables.cells import SWAP_MARKS, looks_like_number, mark_of, quoted, to_numbers
from pyrelr.tables.dialect import find_dialect, lines_of, split
from pyrelr.tables.labels import Labels
from pyrelr.tables.layout import TAIL_ROWS, Record, refuse_summary_rows, used_width
from pyrelr.tables.stored import StoredTable

BLOCK_CHARACTERS = 2**18

# The numbers of n rows, their values (n, p), and the cells of each column of text.
Block = tuple[Ints, Floats, list[list[str]]]


class TextTable(StoredTable):
    """A text file. It is split anew for each request, and only the cells asked for are kept."""

    def __init__(self, text: str, name: str, sha256: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._text = text
        self._lines = text.count("\n") + 1
        limits.refuse_above(self._lines, limits.MAX_ROWS, "rows", name)
        self._dialect = dialect = find_dialect(text, name)
        super().__init__(name, dialect.columns, (), None, sha256)
        self._start = sum(map(len, islice(lines_of(text), dialect.first_line - 1)))
        self.usual_decimal = "," if dialect.separator == ";" else "."
        # Where the last column is always filled, a cell too many cannot hide among empty ones.
        self._may_trail = all(used_width(cells) >= dialect.width for _, cells in dialect.head)
        refuse_summary_rows(name, self._tail())

    @cached_property
    def row_names(self) -> Cells | None:
        return self.column(-1) if self._dialect.row_names else None

    @cached_property
    def head(self) -> list[Record]:
        return [Record(row, cells[self._dialect.row_names :]) for row, cells in self._dialect.head]

    def begins_like_measurements(self, index: int) -> bool:
        cells = [cells[index] for _, cells in self.head if index < len(cells)]
        varied = 2 * len(set(cells)) > len(cells)
        return varied and any(map(mark_of, cells)) and all(map(looks_like_number, cells))

    def column(self, index: int) -> Cells:
        return self.cells([index])[0]

    def cells(self, indices: Sequence[int]) -> list[Cells]:
        return [labels.to_array() for labels in self._read([], indices)[1]]

    def read(self, numeric: Sequence[int], labelled: Sequence[int]) -> tuple[Floats, list[Labels]]:
        values, labels = self._read(numeric, labelled)
        return values, [self._without_r_na(column) for column in labels]

    def _read(self, numeric: Sequence[int], text: Sequence[int]) -> tuple[Floats, list[Labels]]:
        decimal = self.decimal_of(numeric)
        most = min(self._lines, len(self._text) // self._dialect.width + 1)
        rows = np.empty(most, np.intp)
        values = np.empty((most, len(numeric)))
        codes = np.empty((len(text), most), np.intp)
        code_of = [defaultdict[str, int](count().__next__) for _ in text]
        shift = self._dialect.row_names
        blocks = self._blocks([i + shift for i in numeric], [i + shift for i in text], decimal)
        done = 0
        for numbers, block, columns in blocks:
            part = slice(done, done + len(numbers))
            rows[part], values[part] = numbers, block
            for target, known, cells in zip(codes, code_of, columns, strict=True):
                target[part] = np.fromiter(map(known.__getitem__, cells), np.intp, len(cells))
            done = part.stop
        self._rows = rows[:done]
        labels = [Labels(list(known), c[:done]) for known, c in zip(code_of, codes, strict=True)]
        return values[:done], labels

    def _blocks(self, numeric: list[int], text: list[int], decimal: str) -> Iterator[Block]:
        start, line = self._start, self._dialect.first_line
        while start < len(self._text):
            end = self._text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(self._text)
            piece = self._text[start:end]
            block = self._clean_block(piece, line, numeric, text, decimal)
            if block:
                yield block
                empty_after = len(piece) - len(piece.rstrip("\n")) - 1
                start, line = end, int(block[0][-1]) + 1 + empty_after
            else:
                start, line = yield from self._any_block(start, end, line, numeric, text, decimal)

    def _clean_block(
        self, piece: str, line: int, numeric: list[int], text: list[int], decimal: str
    ) -> Block | None:
        """Parse lines in NumPy's C reader, or return None if any of them needs a closer look."""
        separator, fields = self._dialect.separator, self._dialect.fields
        if piece.isspace() or "\\" in piece or not (numeric or text):
            return None
        if decimal == ",":
            # Swapping, not replacing, keeps the labels apart and makes a stray point fail.
            piece, separator = piece.translate(SWAP_MARKS), separator.translate(SWAP_MARKS)
        lines = piece.removesuffix("\n").split("\n")
        rows = np.arange(line, line + len(lines))
        if "" in lines:
            rows = rows[np.fromiter(map(bool, lines), bool, len(lines))]
        # A quote left open swallows this extra line, which shows in the count.
        lines.append(lines[rows[0] - line])
        kinds = dict.fromkeys(numeric, "f8") | dict.fromkeys(text, "O")
        try:
            parsed = np.loadtxt(
                lines,
                dtype=[(str(i), kinds.get(i, "U1")) for i in range(fields)],
                delimiter=None if separator == " " else separator,
                quotechar='"',
                comments=None,
                ndmin=1,
            )[:-1]
        except ValueError:
            return None
        spill = any((parsed[str(i)] != "").any() for i in range(self._dialect.width, fields))
        if spill or len(parsed) != len(rows):
            return None
        columns = [parsed[str(i)].tolist() for i in text]
        # A quote after a space is left in the cell, and an empty cell may be an empty row.
        if any('"' in "".join(cells) for cells in columns):
            return None
        if not numeric and not all(map(str.strip, columns[0])):
            return None
        if decimal == ",":
            columns = ["\n".join(cells).translate(SWAP_MARKS).split("\n") for cells in columns]
        values = np.empty((len(rows), len(numeric)))
        for position, i in enumerate(numeric):
            values[:, position] = parsed[str(i)]
        return rows, values, columns

    def _any_block(
        self, start: int, end: int, line: int, numeric: list[int], text: list[int], decimal: str
    ) -> Generator[Block, None, tuple[int, int]]:
        """Parse the rows that begin before `end`; return the offset and the line that follow."""
        lines = list(lines_of(self._text[start:end]))
        stop = line + len(lines)
        records = []
        try:
            source = chain(lines, lines_of(self._text, end))
            for record, line_after in split(source, self._dialect.separator, line):
                if used_width(record.cells):
                    self._check(record, line_after)
                    records.append(record)
                line = line_after
                if line >= stop:
                    break
        except csv.Error:
            raise self._open_quote(line) from None
        values = np.empty((len(records), len(numeric)))
        for position, i in enumerate(numeric):
            values[:, position] = to_numbers([cells[i] for _, cells in records], decimal)
        rows = np.array([row for row, _ in records], np.intp)
        yield rows, values, [[cells[i] for _, cells in records] for i in text]
        return end + sum(map(len, islice(lines_of(self._text, end), line - stop))), line

    def _check(self, record: Record, line_after: int) -> None:
        row, cells = record
        dialect = self._dialect
        if line_after > row + 1:
            # A cell may hold a line break, but not whole rows.
            swallowed = (cell.partition("\n")[2] for cell in cells if "\n" in cell)
            if any(rest.count(dialect.separator) >= dialect.width - 1 for rest in swallowed):
                raise self._open_quote(row)
        used = used_width(cells)
        trails = self._may_trail and used == dialect.width
        if used > dialect.width or not (len(cells) == dialect.fields or trails):
            advice = "Give every row one cell for each column, and remove notes below the table."
            if len(cells) > dialect.width:
                advice = (
                    f"Name every column, and put quotes around a cell that holds "
                    f"{dialect.separator!r}."
                )
            if len(cells) > dialect.width and dialect.separator == ",":
                advice += " Decimal commas need semicolons between the cells."
            expected = dialect.width if used > dialect.width else dialect.fields
            raise InputError(
                f"{self.name}, row {row} (which begins with {quoted(cells[0])}) has "
                f"{len(cells)} {'cell' if len(cells) == 1 else 'cells'} instead of {expected}. "
                + advice
            )

    def _open_quote(self, row: int) -> InputError:
        return InputError(
            f'{self.name}, row {row}: a quote (") is not closed, or a cell is longer than '
            f"{csv.field_size_limit():,} characters. Close the quote or remove it."
        )

    def _tail(self) -> list[Record]:
        start = max(self._start, self._text.rfind("\n", 0, max(len(self._text) - 2**13, 0)) + 1)
        lines = self._text[start:].split("\n")
        records: list[Record] = []
        for back, line in enumerate(reversed(lines)):
            if len(records) < TAIL_ROWS and len(line) < csv.field_size_limit():
                rows = split([line], self._dialect.separator, self._lines - back)
                records += [record for record, _ in rows if used_width(record.cells)]
        return records[::-1]

    def _without_r_na(self, labels: Labels) -> Labels:
        """Blank the label NA where R wrote it for a missing value: bare, among quoted labels."""
        others = [name for name in labels.names[:20] if name != "NA"]
        if (
            any(name.isidentifier() for name in others)
            and "NA" in labels.names
            and '"NA"' not in self._text
            and all(f'"{name}"' in self._text for name in others)
        ):
            return labels.renamed(["" if name == "NA" else name for name in labels.names])
        return labels
