"""Points and targets, from any file that the commands read."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from widelimit.errors import InputError
from widelimit.files.arrays import SUFFIXES, array_names, find_array, read_array, require_numbers
from widelimit.files.cells import as_number, is_number, name_key, quoted
from widelimit.files.tables import Table
from widelimit.numerics.inputs import Array


@dataclass(frozen=True)
class Layout:
    """What the user said about the files. Columns are given by name, or by their number from 1."""

    header: bool | None = None
    array: str | None = None
    ignore: Sequence[str] = ()


@dataclass(frozen=True)
class Dataset:
    """Points X and, if known, targets y: labels in shape (N,), or numbers in shape (N, targets)."""

    X: NDArray[Any]
    y: NDArray[Any] | None = None
    rows: Sequence[int] | None = None  # each point's row in a text file
    targets: Sequence[str] = ()  # what to call them

    def locate(self, points: Sequence[int]) -> str:
        """A sentence that says where these points, which messages count from 0, are in a text file."""
        if self.rows is None or not 0 < len(points) <= 8:
            return ""
        own, found = (", ".join(str(rows[i]) for i in sorted(points)) for rows in (range(len(self.X)), self.rows))
        return f" Counted from 0, points {own} are the file's rows {found}."


class _Grid:
    """An array of numbers, with the interface of a `Table`. Each image, or other entry, is flattened to a row."""

    names = None

    def __init__(self, path: Path, wanted: Sequence[str], chosen: str | None) -> None:
        names = array_names(path)
        wanted = [chosen] if chosen else names if len(names) == 1 else wanted
        values = require_numbers(path, read_array(path, *wanted, remedy="choose one with --array"))
        self.path, self._values = path, values.reshape(len(values), -1)
        self.columns = list(range(self._values.shape[1]))

    def name(self, column: int) -> str:
        return ""

    def holds_text(self, column: int) -> bool:
        return False

    is_blank = holds_text

    def read(self, numeric: Sequence[int], label: int | None = None) -> tuple[NDArray[Any], list[str], None]:
        labels = [] if label is None else list(map(str, self._values[:, label].tolist()))
        return self._values if numeric == self.columns else self._values.take(numeric, axis=1), labels, None


Source = Table | _Grid


def _open(path: Path, layout: Layout, role: str = "train") -> Source:
    if path.suffix.lower() in SUFFIXES:
        return _Grid(path, [f"x_{role}", "X"], layout.array)
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".pkl", ".pickle", ".parquet", ".gz", ".zip"):
        raise InputError(f"{path} is of a kind that is not read; save it as CSV, TSV, .npy or .npz.")
    return Table(path, layout.header)


def _title(source: Source, column: int) -> str:
    return source.name(column) or f"column {column + 1}"


def _named(source: Source, name: str) -> int | None:
    found = [k for k in source.columns if source.name(k) and name_key(source.name(k)) == name_key(name)]
    found = [k for k in found if source.name(k) == name.strip()] or found
    if len(found) > 1:
        raise InputError(f"{source.path} has {len(found)} columns named {quoted(name)}; give each its own name.")
    return found[0] if found else None


def _column(source: Source, given: str) -> int:
    if (found := _named(source, given)) is not None:
        return found
    if given.strip().isdecimal() and len(given) < 12 and int(given) - 1 in source.columns:
        return int(given) - 1
    names = ", ".join(quoted(source.name(k)) for k in source.columns[:12]) + ", …" * (len(source.columns) > 12)
    raise InputError(
        f"{source.path} has no column {quoted(given)}; pass a number from {source.columns[0] + 1} to "
        f"{source.columns[-1] + 1}{f', or one of {names}' if source.names else ''}."
    )


def _remaining(source: Source, taken: Sequence[int], layout: Layout) -> list[int]:
    excluded = {*taken, *(_column(source, given) for given in layout.ignore)}
    if not (columns := [k for k in source.columns if k not in excluded]):
        raise InputError(f"{source.path} has no column left for the points; keep at least one besides the target.")
    return columns


def read_points(path: Path, layout: Layout, like: Path | None = None) -> Dataset:
    """Every column that is not ignored. They are matched with the columns of the file `like`, if there is one."""
    source, pattern = _open(path, layout, "test" if like else "train"), _open(like, layout) if like else None
    columns = _remaining(pattern or source, [], layout)
    X, _, rows = source.read(_matched(source, pattern, columns, [])[0] if pattern else columns)
    return Dataset(X, rows=rows)


def read_problem(
    train: Path, test: Path, layout: Layout, targets: Sequence[str], classify: bool | None
) -> tuple[Dataset, Dataset]:
    """Both files, in the same columns. The target is the last column by default, and the test file may lack it.

    Without `classify`, text is taken for labels and numbers for values.
    """
    first, second = _open(train, layout), _open(test, layout, "test")
    separate = None if targets else _separate_targets(first, "train")
    chosen = [_column(first, given) for given in targets]
    if not chosen and separate is None:
        chosen = _remaining(first, [], layout)[-1:]
    if classify is None:
        classify = first.holds_text(chosen[0]) if separate is None else separate.dtype.kind in "US"
    if classify and len(chosen) > 1:
        raise InputError(f"There are {len(chosen)} targets, and classes come from one column; pass one --target.")
    features = _remaining(first, chosen, layout)
    known = _dataset(first, features, chosen, separate, classify)
    asked = _dataset(second, *_matched(second, first, features, chosen), _separate_targets(second, "test"), classify)
    assert known.y is not None
    if asked.y is not None and asked.y.shape[1:] != known.y.shape[1:]:
        raise InputError(f"{test} and {train} have different numbers of targets; give both the same.")
    if classify:
        spellings = _spellings(train, known.y)
        known, asked = (
            data if data.y is None else replace(data, y=np.array([spellings.get(_key(y), y) for y in data.y], object))
            for data in (known, asked)
        )
    return known, asked


def _separate_targets(source: Source, role: str) -> NDArray[Any] | None:
    name = find_array(source.path, f"y_{role}", "y") if isinstance(source, _Grid) else None
    return None if name is None else read_array(source.path, name)


def _matched(source: Source, pattern: Source, features: list[int], targets: list[int]) -> tuple[list[int], list[int]]:
    """The columns of `source` for these of `pattern`: by name if both have names, and otherwise by position."""
    names = [[name_key(table.name(k)) for k in table.columns] for table in (source, pattern)]
    place: dict[int, int | None]
    if source.names and pattern.names and names[0] != names[1]:
        place = {k: _named(source, pattern.name(k)) for k in features + targets}
        if lacking := [k for k in features if place[k] is None]:
            raise InputError(
                f"{source.path} has no column {quoted(_title(pattern, lacking[0]))}, which {pattern.path} has; give "
                "both the same columns."
            )
    else:
        untargeted = [k for k in pattern.columns if k not in targets]
        if not (fitting := [c for c in (pattern.columns, untargeted) if len(c) == len(source.columns)]):
            raise InputError(
                f"{source.path} has {len(source.columns)} columns and {pattern.path} has {len(pattern.columns)}; give "
                "both the same columns."
            )
        place = dict(zip(fitting[0], source.columns, strict=True))
    found = [[c for k in group if (c := place.get(k)) is not None] for group in (features, targets)]
    return found[0], [] if all(map(source.is_blank, found[1])) else found[1]


def _dataset(
    source: Source, features: list[int], targets: list[int], separate: NDArray[Any] | None, classify: bool
) -> Dataset:
    titles = [_title(source, k) for k in targets]
    if targets and classify:
        X, labels, rows = source.read(features, targets[0])
        return Dataset(X, np.array(labels, object), rows, titles)
    values, _, rows = source.read(features + targets)
    X = values[:, : len(features)]
    if targets or separate is None:
        return Dataset(X, np.array(values[:, len(features) :], np.float64) if targets else None, rows, titles)
    if len(separate) != len(X) or (classify and separate.size != len(X)):
        raise InputError(f"{source.path} has {len(X)} points and targets of shape {separate.shape}; give one for each.")
    if classify:
        text = separate if separate.dtype.kind in "US" else require_numbers(source.path, separate)
        return Dataset(X, np.char.strip(text.ravel().astype(str)).astype(object), targets=["y"])
    y: Array = require_numbers(source.path, separate).reshape(len(X), -1).astype(np.float64)
    return Dataset(X, y, targets=["y"] if y.shape[1] == 1 else [f"y{k + 1}" for k in range(y.shape[1])])


def _key(label: str) -> object:
    """Equal for two spellings of one label, such as 1 and 1.0."""
    if is_number(label) and len(label) < 16:  # a longer one might be rounded into its neighbour
        return as_number(label)
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", label).casefold().split())))


def _spellings(path: Path, labels: NDArray[Any]) -> dict[object, str]:
    spellings: dict[object, str] = {}
    for label in dict.fromkeys(labels):
        if (other := spellings.setdefault(_key(label), label)) != label and not is_number(label):
            raise InputError(
                f"{path} has the labels {quoted(other)} and {quoted(label)}; spell them alike if they are one class, "
                "or rename one."
            )
    return spellings
