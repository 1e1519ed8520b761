"""CSV and TSV files, as people save them. Messages count rows and columns from 1, as a spreadsheet does."""

import csv
import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from widelimit.errors import InputError
from widelimit.files.cells import as_number, is_grouped, is_missing, is_number, name_key, quoted
from widelimit.numerics.inputs import Array

_SEPARATORS = "\t;|, "  # a later one may occur within the cells of a file that uses an earlier one
_SAMPLE = 50  # rows from which the layout is judged

Row = tuple[int, list[str]]  # its number in the file, and its cells up to the last that holds something


class _Unreadable(InputError):
    """The text does not split into cells with this separator."""


def _rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that hold something. They come one by one, so a large file is never held as text."""
    number = 0
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(map(_trimmed, file), delimiter=separator, skipinitialspace=True, strict=True)
            for number, cells in enumerate(reader, 1):
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells:
                    yield number, cells
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}; check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV in UTF-8, or as .npy or .npz.") from error
    except csv.Error as error:
        raise _Unreadable(f"{path}, row {number + 1}, cannot be read ({error}); check its quotes.") from error


def _trimmed(line: str) -> str:
    return line.rstrip() + "\n"


def _sample(path: Path) -> tuple[str, list[Row]]:
    """The first separator that sets numbers apart, and the first rows."""
    fault = None
    for separator in _SEPARATORS:
        sample: list[Row] = []
        try:
            sample.extend(islice(_rows(path, separator), _SAMPLE))
        except _Unreadable as error:
            fault = error if separator == "," else fault
        split = [len(cells) > 1 and any(map(is_number, cells)) for _, cells in sample]
        if split and (split[-1] or 2 * sum(split) > len(split)):
            return separator, sample
    if fault:
        raise fault
    return ",", list(islice(_rows(path, ","), _SAMPLE))


def _is_remark(cells: list[str]) -> bool:
    """A comment, or a spreadsheet's line for the separator. A row of data may start with #1 or #N/A."""
    if is_missing(cells[0]) or not cells[0].startswith(("#", "sep=")):
        return False
    return cells[0].split()[0] == "#" or not any(map(is_number, cells))


class Table:
    """A file's layout. Columns are counted from 0 in code.

    `columns` are those that hold data, and `names` has the header's cells if there is one. Without `header`, the row
    above the first numbers is the header. Titles and comments may stand above that.
    """

    def __init__(self, path: Path, header: bool | None = None) -> None:
        self.path = path
        self._separator, sample = _sample(path)
        widths = Counter(len(cells) for _, cells in sample if any(map(is_number, cells)) and not _is_remark(cells))
        if not widths:
            raise InputError(f"{path} has no rows of numbers; pass a table with one row for each point.")
        usual = max(widths, key=lambda width: (widths[width], width))
        top = next(
            k
            for k, (_, cells) in enumerate(sample)
            if all(map(is_missing, cells))
            or (any(map(is_number, cells)) and not _is_remark(cells) and (len(cells) >= usual or is_number(cells[0])))
        )
        self.names, self._start = self._header(sample[:top], sample[top], usual, header)
        self._sample = [cells for number, cells in sample if number >= self._start]
        self._width = max(usual, len(self.names or ()))
        first = next((k for k in range(self._width) if self.name(k) or any(self._cells(k))), 0)  # margins are left out
        numbering = all(cell.isdigit() or not is_number(cell) for cell in self._cells(first))
        if self.names and first + 1 < self._width and name_key(self.name(first)) in ("", "unnamed: 0") and numbering:
            self._margin, self.columns = first, list(range(first + 1, self._width))  # row labels, from pandas or R
        else:
            self._margin, self.columns = first, list(range(first, self._width))

    def _header(self, above: list[Row], first: Row, width: int, header: bool | None) -> tuple[list[str] | None, int]:
        """The names of the columns, and the row on which the data start."""
        full = [number for number, cells in above if len(cells) >= width and not _is_remark(cells)]
        number, names = next((row for row in above if row[0] in full), above[-1] if above else (0, ["#"]))
        if header is False:
            return None, min([*full, first[0]])
        if len(full) > 1:
            raise InputError(f"{self.path}, rows {full[0]} and {full[1]}, both look like headers; keep one of them.")
        if remark := _is_remark(names):  # numpy.savetxt writes its header as a comment
            names = [names[0].lstrip("# "), *names[1:]][self._separator == " " and names[0] == "#" :]
        if above and (len(names) == width if remark else len(names) >= width) and not names[0].startswith("sep="):
            return [name.strip() for name in names], first[0]
        if header:
            return [name.strip() for name in first[1]], first[0] + 1
        if not remark:
            raise InputError(
                f"{self.path}, row {number}, does not name all {width} columns below it; name them all or, if it is a "
                "title, pass --header or --no-header to say whether the next row names them."
            )
        numbers = [as_number(cell) for cell in first[1] if is_number(cell)]
        if width > 1 and numbers == list(range(width - (not first[1][0]))) and all(map(str.isdigit, first[1][1:])):
            raise InputError(
                f"{self.path}, row {first[0]}, counts up as column names do; pass --header or --no-header."
            )
        return None, first[0]

    def name(self, column: int) -> str:
        """The column's name, or nothing."""
        return self.names[column] if self.names and column < len(self.names) else ""

    def holds_text(self, column: int) -> bool:
        """Whether the column starts with words, and no number among them."""
        return not any(map(is_number, self._cells(column))) and not self.is_blank(column)

    def is_blank(self, column: int) -> bool:
        """Whether the column starts with nothing but missing values."""
        return all(map(is_missing, self._cells(column)))

    def _cells(self, column: int) -> list[str]:
        return [cells[column].strip() if column < len(cells) else "" for cells in self._sample]

    def read(self, numeric: Sequence[int], label: int | None = None) -> tuple[Array, list[str], Sequence[int]]:
        """The `numeric` columns, the text of the `label` column, and each row's number in the file."""
        values, labels, numbers = array("d"), [], array("q")
        marks: dict[str, str] = {}  # where each decimal mark is first met, with a ? if it might set thousands apart
        for number, cells in _rows(self.path, self._separator):
            if number < self._start or (len(cells) == 1 < self._width and _is_remark(cells)):
                continue
            if stray := [k for k in (*range(self._margin), *range(self._width, len(cells))) if cells[k:] and cells[k]]:
                raise InputError(f"{self._at(number, stray[0], cells)}, outside the table's columns; check that row.")
            cells += [""] * (self._width - len(cells))
            values.extend(self._numbers(number, cells, numeric, marks))
            numbers.append(number)
            if label is not None:
                if is_missing(cells[label]):
                    raise InputError(f"{self._at(number, label, cells)}; give the row a label, or remove it.")
                labels.append(cells[label].strip())
        if not numbers:
            raise InputError(f"{self.path} has a header and no rows; pass a table with one row for each point.")
        self._require_one_decimal_mark(marks)
        return np.frombuffer(values).reshape(len(numbers), len(numeric)), labels, numbers

    def _numbers(self, number: int, cells: list[str], columns: Sequence[int], marks: dict[str, str]) -> list[float]:
        wanted = [cells[k] for k in columns]
        text = "".join(wanted)
        for mark in ".,":
            for k in columns if mark not in marks and mark in text else ():
                if mark in cells[k] and (key := mark + "?" * is_grouped(cells[k])) not in marks:
                    marks[key] = self._at(number, k, cells)
        with suppress(ValueError):
            values = list(map(float, wanted))
            if math.isfinite(sum(values)) and "_" not in text:
                return values
        for k, cell in zip(columns, wanted, strict=True):
            if not is_number(cell) or math.isinf(as_number(cell)):
                remedy = "fill it in, or remove the row"
                if not is_missing(cell):
                    hint = " or, if this row names the columns, pass --header" * (
                        number == self._start and not self.names
                    )
                    remedy = (
                        f"write a plain number, or leave the column out with --ignore (classes need --classify){hint}"
                    )
                raise InputError(f"{self._at(number, k, cells)}, where a number belongs; {remedy}.")
        return list(map(as_number, wanted))

    def _require_one_decimal_mark(self, marks: dict[str, str]) -> None:
        point, comma = (marks.get(mark) or marks.get(mark + "?") for mark in ".,")
        if point and comma:
            raise InputError(f"{comma}, but {point}; use one decimal mark, and no separator of thousands.")
        # Where semicolons separate cells, points usually separate thousands.
        if (comma and "," not in marks) or (point and "." not in marks and self._separator == ";"):
            raise InputError(
                f"{comma or point}, which may mark thousands or decimals; save the file with commas between cells, "
                "decimal points, and no separator of thousands."
            )

    def _at(self, number: int, column: int, cells: list[str]) -> str:
        name, cell = self.name(column), cells[column].strip()
        place = f"{self.path}, row {number}, column {column + 1}" + (f" ({quoted(name)})" if name else "")
        return f"{place}, is {quoted(cell) if cell else 'empty'}"
