"""Finding a table's header among its first rows: below any title, above any row of units."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

import numpy as np

from kingdra_tf.data import numbers
from kingdra_tf.data.cells import is_missing
from kingdra_tf.data.dates import DATE

JUDGED_ROWS, MIN_JUDGED_ROWS = 200, 40  # The fewer is for wide rows, which take much memory.
JUDGED_COLUMNS = 40  # The cells of a wider table tell no more.
MAX_ROWS_TO_HEADER = 8  # From a first row that is wide enough to be one.
MIN_VALUE_SHARE = 0.8
MAX_UNIT_LENGTH = 16
MIN_ORDERED_NAMES = 8  # So many measurements are seldom in order by chance.
MIN_TEXT_WORDS = 3  # A first line with fewer is a column's name.
SHORT_TEXTS = 0.05  # The quantile of the texts' lengths that a first line must reach to be one.
NO_HEADER = "The first row is like the others, so it was taken as data, not as a header."
BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    """
    Attributes:
        names: A cell for each column; all empty if the table has no header.
        first_data_row: Its place among the rows that were judged.
    """

    names: list[str]
    first_data_row: int
    notes: list[str]


def find_header(top_rows: list[list[str]]) -> Header:
    """`top_rows` are the first rows that are not blank."""
    rows = [[cell.strip() for cell in row] for row in top_rows]
    width = min(max(map(len, rows)), JUDGED_COLUMNS)
    grid = [(row + [""] * width)[:width] for row in rows]
    valued = _value_columns(grid)
    if _omits_row_names(top_rows, grid, valued):
        note = "The header is one cell short, so the first column was taken as row names."
        return Header(["", *rows[0]], 1, [note])
    place = _below_titles(grid, valued)
    notes = [f"Skipped {place} line(s) above the header."] if place else []
    if _is_data(grid[place], grid[place + 1 :], valued):
        notes.append(NO_HEADER)
        usual_width = Counter(map(len, rows[place:])).most_common(1)[0][0]
        return Header([""] * max(usual_width, len(rows[place])), place, notes)
    if len(grid) > place + 2 and _is_units(grid[place + 1], grid[place + 2 :], valued):
        return Header(rows[place], place + 2, [*notes, "Skipped a row of units under the header."])
    if width == 1 and _length(grid[place][0]) >= MIN_TEXT_WORDS:
        notes.append(f"The first line, {grid[place][0]!r:.80}, was taken as the header.")
    return Header(rows[place], place + 1, notes)


def _is_value(cell: str) -> bool:
    return numbers.parse(cell) is not None or DATE.fullmatch(cell) is not None


def _value_columns(grid: list[list[str]]) -> list[int]:
    """The columns of numbers or dates, judged on the lower rows, which are surely data."""
    lower = grid[min(len(grid) // 2, MAX_ROWS_TO_HEADER) :][:50]
    filled = [
        [cell for cell in cells if not is_missing(cell)] for cells in zip(*lower, strict=True)
    ]
    return [
        place
        for place, cells in enumerate(filled)
        if cells and sum(map(_is_value, cells)) >= MIN_VALUE_SHARE * len(cells)
    ]


def _has_values(row: list[str], valued: list[int]) -> bool:
    return any(_is_value(row[column]) for column in valued)


def _n_names(row: list[str]) -> int:
    return len(set(row) - {""})


def _recurs(row: list[str], below: list[list[str]]) -> set[int]:
    """The columns in which the row's cell comes again, as a category does and a name does not."""
    others = [other for other in below if other != row]
    filled = [column for column, cell in enumerate(row) if not is_missing(cell)]
    return {column for column in filled if any(other[column] == row[column] for other in others)}


def _omits_row_names(rows: list[list[str]], grid: list[list[str]], valued: list[int]) -> bool:
    """Whether the header has no cell above a first column of unique names, as R writes it."""
    header, *body = rows
    if len(header) < 2 or len(body) < 2 or any(len(row) != len(header) + 1 for row in body):
        return False
    # Not a separator at the end of each line, nor one in each line's text.
    if not any(row[-1].strip() for row in body) or any(
        cell.startswith(" ") for row in body for cell in row
    ):
        return False
    are_names = all(header) and not any(map(_is_value, header[:JUDGED_COLUMNS]))
    are_unique = len({row[0] for row in body}) == len(body)
    return are_names and are_unique and _is_data(grid[1], grid[2:], valued)


def _first_wide_row(grid: list[list[str]], valued: list[int], left: int) -> int:
    """A header may leave the cell above an index empty, and others too if data comes next."""
    filled = [sum(map(bool, row)) for row in grid]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1])[0]
    for place, (row, count) in enumerate(zip(grid[:-1], filled, strict=False)):
        if count >= usual or (count == usual - 1 and not row[left]):
            return place
        is_above_data = filled[place + 1] >= usual and _has_values(grid[place + 1], valued)
        if count > max(usual / 2, 1) and is_above_data and not _has_values(row, valued):
            return place
    return len(grid) - 1


def _below_titles(grid: list[list[str]], valued: list[int]) -> int:
    """Export details and a row of group names can be as wide as the header that follows them."""
    left = min(next(i for i, cell in enumerate([*row, "end"]) if cell) for row in grid)
    first = _first_wide_row(grid, valued, left)
    top = grid[first]
    has_values = _has_values(top, valued)
    is_plain_header = not has_values and _n_names(top) == sum(map(bool, top))
    if not valued or is_plain_header:
        return first
    for place in range(first + 1, min(first + MAX_ROWS_TO_HEADER, len(grid) - 1)):
        row, above = grid[place], grid[first:place]
        if _has_values(row, valued) or any(is_missing(row[column]) for column in valued):
            continue
        is_fuller = _n_names(row) > max(map(_n_names, above))
        is_names = _n_names(row) >= _n_names(grid[place + 1]) and not _recurs(
            row, grid[place + 1 :]
        )
        are_details = has_values and is_names and not any(_is_value(r[left]) for r in above)
        if (is_fuller and top[left]) or are_details:
            return place
    return first


def _is_data(row: list[str], below: list[list[str]], valued: list[int]) -> bool:
    if not valued and len(row) == 1 and _is_like_texts(row[0], [other[0] for other in below]):
        return True
    if not valued:
        recurring = _recurs(row, below)
        rest = [cell for column, cell in enumerate(row) if column not in recurring]
        return bool(recurring) and all(" " in cell for cell in rest)
    cells = {column: row[column] for column in valued if not is_missing(row[column])}
    if not cells or not all(map(_is_value, cells.values())):
        return False
    return bool(_recurs(row, below) - set(valued)) or not _are_numbered_names(cells, below)


def _length(text: str) -> float:
    """In words. Two Chinese or Japanese characters make about one."""
    return max(len(text.split()), sum(east_asian_width(letter) == "W" for letter in text) / 2)


def _is_like_texts(first: str, texts: list[str]) -> bool:
    """A header is shorter than its texts, or is a question or prompt when they are not."""
    lengths = [_length(text) for text in texts if text]
    if not lengths or _length(first) < max(MIN_TEXT_WORDS, np.quantile(lengths, SHORT_TEXTS)):
        return False
    return first[-1] not in "?？:：" or any(text.endswith(first[-1]) for text in texts)


def _are_numbered_names(cells: dict[int, str], below: list[list[str]]) -> bool:
    """Whether a row of values names its columns, as 0, 1, 2, or years, dates or wavelengths do."""

    def value(cell: str) -> float:
        amount = numbers.parse(cell)
        return next(iter(amount.values.values())) if amount else np.nan

    def is_ordered(values: np.ndarray) -> Any:
        steps = np.diff(values, axis=-1)
        return (steps > 0).all(axis=-1) | (steps < 0).all(axis=-1)

    names = np.array([value(cell) for cell in cells.values()])
    if list(cells.values()) == [str(number) for number in range(len(cells))]:
        return True
    if not below:
        return False
    data = np.array([[value(row[column]) for column in cells] for row in below[:50]])
    if np.isnan(names).all():  # Dates above columns of numbers.
        return not np.isnan(data).all()
    if not is_ordered(names):
        return False
    low, high = np.fmin.reduce(data), np.fmax.reduce(data)
    are_years = ((names >= 1900) & (names <= 2100) & (names % 1 == 0)).all()
    if are_years and not ((low >= 1800) & (high <= 2200)).all():
        return True
    is_even = len(names) >= 3 and np.allclose(np.diff(names, 2), 0)
    if (is_even or len(names) >= MIN_ORDERED_NAMES) and is_ordered(data).mean() < 0.5:
        return True
    is_far = (names < 2 * low - high) | (names > 2 * high - low)
    return len(names) > 1 and len(data) >= 10 and bool(is_far.all())


def _is_units(row: list[str], below: list[list[str]], valued: list[int]) -> bool:
    if set("".join(row)) <= set("-–— "):  # No column has a unit, or it is a ruled line.
        return not any(other == row for other in below)
    units = [row[column] for column in valued if not is_missing(row[column])]
    if not units or any(_is_value(cell) and not BRACKETED.fullmatch(cell) for cell in units):
        return False
    if _recurs(row, below):
        return False
    filled = [(column, cell) for column, cell in enumerate(row) if not is_missing(cell)]
    words = [cell for column, cell in filled if column not in valued]
    only_units = all(BRACKETED.fullmatch(cell) for cell in words) or len(set(units)) > 1
    return only_units and all(len(cell) <= MAX_UNIT_LENGTH for _, cell in filled)
