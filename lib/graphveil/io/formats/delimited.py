"""Delimited text as people save it: any usual separator, with comments and empty rows.

The cells stay in Arrow arrays, because ten million rows of Python strings would take gigabytes.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphveil.io.formats.foreign import refuse_text
from graphveil.io.formats.parsed import arrow

_SEPARATORS = "\t;,| "  # On a tie, the first: commas and spaces also occur inside cells.
_COMMENT = r"^\s*([#%]+(\s|$|[-=*#%]{2})|%%|// )"
_SAMPLE = 300  # Rows that are looked at to find the layout.
_BATCH = 10_000  # Rows that exist as Python objects at one time.
LISTS = pa.list_(pa.large_string())


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that hold anything. Row i is ``cells[starts[i]:][:widths[i]]``, and ends with a cell that is filled.

    ``save`` turns a header, or None, and a table into such a file. The table's columns are named by their places.
    """

    cells: pa.Array
    starts: NDArray[np.int32]
    widths: NDArray[np.int32]
    lines: NDArray[np.int32]
    save: Callable[[list[str] | None, pd.DataFrame], Any]
    separator: str = ""
    quoted: bool = False

    @classmethod
    def of(cls, lists: pa.ListArray, lines: NDArray, save: Callable, separator: str = "") -> "Rows":
        """From lists of at least one cell each."""
        cells = pc.utf8_trim_whitespace(lists.values)
        starts = lists.offsets.to_numpy()[:-1]
        ends = np.arange(1, len(cells) + 1, dtype=np.int32)
        ends[pc.equal(cells, "").to_numpy(zero_copy_only=False)] = 0
        widths = np.maximum.reduceat(ends, starts) - starts
        if not (widths > 0).any():
            raise ValueError("it has no rows")
        return cls(cells, starts, widths, lines, save, separator)[widths > 0]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: slice | NDArray) -> "Rows":
        return replace(self, starts=self.starts[chosen], widths=self.widths[chosen], lines=self.lines[chosen])

    def __iter__(self) -> Iterator[list[str]]:
        for start, width in zip(self.starts, self.widths, strict=True):
            yield self.cells.slice(start, width).to_pylist()

    @cached_property
    def first(self) -> list[str]:
        return next(iter(self))

    def column(self, place: int) -> pd.Series:
        indices = pa.array(self.starts + place, mask=self.widths <= place)
        return pd.Series(self.cells.take(indices).fill_null(""), dtype="str")

    def equal_to(self, row: list[str]) -> NDArray[np.bool_]:
        candidates = np.flatnonzero(self.widths == len(row))
        for place, cell in enumerate(row):
            candidates = candidates[self[candidates].column(place) == cell]
        equal = np.zeros(len(self), bool)
        equal[candidates] = True
        return equal


def split(text: str, separator: str | None = None) -> Rows:
    refuse_text(text)
    lines = pc.split_pattern(arrow([text.replace("\r\n", "\n").replace("\r", "\n")]), "\n").values
    marked = pc.match_substring_regex(lines, _COMMENT).to_numpy(zero_copy_only=False)
    top = lines[: 10 * _SAMPLE].to_pylist()
    sample = [line for line, is_marked in zip(top, marked, strict=False) if line.strip() and not is_marked][:_SAMPLE]
    separator = separator or _separator(sample)
    if marked.any():
        lines = pc.if_else(_comments(lines, marked, separator, _usual_width(sample, separator)[0]), "", lines)
    if separator == "\t" and " " in text:  # Lists of numbers sometimes have a space in place of a tab.
        only_numbers = pc.match_substring_regex(lines, r"^\d[\d.\s]* [\d.\s]*$")
        spaced = pc.replace_substring_regex(lines, r"(\d) +(\d)", "\\1\t\\2")
        lines = pc.if_else(pc.and_not(only_numbers, pc.match_substring(lines, "\t")), spaced, lines)
    save = partial(join, separator=separator, guarded=_guarded(lines, separator))

    if '"' in text:
        lists, numbers = _quoted_rows(lines, separator)
    else:
        numbers = np.arange(1, len(lines) + 1, dtype=np.int32)
        if separator == " ":
            lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            lists = pc.split_pattern(lines, separator)
    del lines
    quoted = any(line.startswith('"') for line in sample[:1])
    return replace(Rows.of(lists, numbers, save, separator), quoted=quoted)


def join(header: list[str] | None, table: pd.DataFrame, separator: str, guarded: set[str]) -> bytes:
    """The cells in ``guarded`` get back the leading space that kept them from being a spreadsheet's formula."""
    # A single column shows no separator, so any of them in its cells would be taken for one.
    special = _SEPARATORS if table.shape[1] == 1 else separator.replace(" ", " \t")
    needs_quotes = rf'[{special}"\r\n]|{_COMMENT}' + ("|^$" if separator == " " else "")
    if header is not None and len(header) < table.shape[1]:  # R's layout, which is known by its quoted header.
        needs_quotes += r"|[^\d.eE+-]|^[eE]"

    def lines_of(columns: Iterable[Any]) -> bytes:
        written = []
        for cells in map(arrow, columns):
            if guarded:
                cells = pc.if_else(pc.is_in(cells, arrow(list(guarded))), _concatenated(" ", cells), cells)
            unsafe = pc.match_substring_regex(cells, needs_quotes)
            if unsafe.true_count:
                cells = pc.if_else(unsafe, _concatenated('"', pc.replace_substring(cells, '"', '""'), '"'), cells)
            written += [cells, separator]
        lines = _concatenated(*written[:-1], "\n")
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), arrow([""])[0])
        return whole[0].as_buffer().to_pybytes()

    top = b"" if header is None else lines_of([title] for title in header)
    return top + lines_of(cells for _, cells in table.items())


def _concatenated(*pieces: Any) -> pa.Array:
    typed = [arrow([piece])[0] if isinstance(piece, str) else piece for piece in (*pieces, "")]
    return pc.binary_join_element_wise(*typed)


def _separator(sample: list[str]) -> str:
    """The one that splits the most lines. Spaces count only where they split nearly all lines alike."""
    counts: dict[str, float] = {each: sum(len(row) > 1 for row in _reader(sample, each)) for each in _SEPARATORS[:-1]}
    width, count = _usual_width(sample, " ")
    counts[" "] = 0.6 * count if width > 1 else 0
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def _usual_width(sample: list[str], separator: str) -> tuple[int, int]:
    """The most common number of cells, and how many lines have it."""
    widths = Counter(map(len, _reader(sample, separator)))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _comments(lines: pa.Array, marked: NDArray[np.bool_], separator: str, width: int) -> NDArray[np.bool_]:
    """Which marked lines are comments. A full row such as "# of calls,id" is none, nor is a line of a quoted cell."""
    quotes = pc.count_substring(lines, '"').to_numpy()
    quotes_before = quotes.cumsum() - quotes
    is_comment = marked.copy()
    in_comments = 0
    for number in np.flatnonzero(marked):
        in_cell = (quotes_before[number] - in_comments) % 2 == 1
        is_row = separator not in " \t" and len(next(_reader([lines[number].as_py()], separator))) == width
        if in_cell or is_row:
            is_comment[number] = False
        else:
            in_comments += quotes[number]
    return is_comment


def _guarded(lines: pa.Array, separator: str) -> set[str]:
    """The cells that only a leading space or tab keeps from being a formula."""
    if separator == " ":
        return set()
    padding = " \t\xa0".replace(separator, "")
    padded = pc.filter(lines, pc.match_substring_regex(lines, f"[{padding}][=+@-]")).to_pylist()
    cells = re.findall(rf'(?:^|[{separator}"])[{padding}]+([=+@-][^{separator}"\n]*)', "\n".join(padded), re.M)
    return {cell.strip() for cell in cells if not re.fullmatch(r"[-+][\d.,eE+-]* *", cell)}


def _quoted_rows(lines: pa.Array, separator: str) -> tuple[pa.ListArray, NDArray[np.int32]]:
    """The rows of a file with quotation marks, and the line on which each starts."""
    each_line = (f"{line}\n" for start in range(0, len(lines), _BATCH) for line in lines[start:][:_BATCH].to_pylist())
    reader = _reader(each_line, separator, strict=True)
    batches = []
    numbers = [np.ones(1, np.int32)]
    while reader.line_num < len(lines):
        rows = []
        next_lines = [numbers[-1][-1]]
        try:
            for row in islice(reader, _BATCH):
                rows.append(row or [""])
                next_lines.append(reader.line_num + 1)
        except csv.Error as error:
            raise ValueError(f"line {next_lines[-1]} has a quotation mark out of place ({error})") from None
        batches.append(pa.array(rows, LISTS))
        numbers.append(np.array(next_lines[1:], np.int32))
    return pa.concat_arrays(batches), np.concatenate(numbers)[:-1]


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator != "\t":
        padded = re.compile(rf'("(?:[^"]|"")*+")( +(?=[{separator}\n]|$))?')  # A strict reader refuses such spaces.
        lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
