"""Delimited text as people save it: any usual separator, with comments, titles and empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

_SEPARATORS = "\t;,| "  # On a tie, the first: commas and spaces also occur inside cells.
_COMMENT = re.compile(r"\s*([#%]+(\s|$|[-=*#%]{2})|%%|// )")
_SPACED_NUMBERS = re.compile(r"\d+( +\d+)+\s*")
_SAMPLE = 300


class Rows(NamedTuple):
    """The rows that hold anything, and their line numbers.

    ``guarded`` are the cells that only a leading space or tab kept from being a spreadsheet's formula.
    """

    cells: list[list[str]]
    lines: list[int]
    separator: str
    guarded: set[str]


def split(text: str) -> Rows:
    if "\0" in text:
        raise ValueError("it is not text")
    if re.match(r"\s*<(\?xml|!doctype|html)", text, re.I):
        raise ValueError("it is a web page or XML, not a table")
    lines = io.StringIO(text, newline=None).readlines()
    sample = [line for line in lines[: 10 * _SAMPLE] if line.strip() and not _COMMENT.match(line)][:_SAMPLE]
    separator = max(_SEPARATORS, key=lambda each: _evenness(sample, each))
    if not _evenness(sample, separator):
        separator = ","
    if separator == "\t":  # Lists of numbers sometimes have a space in place of a tab.
        lines = [re.sub(r" +", "\t", line) if _SPACED_NUMBERS.fullmatch(line) else line for line in lines]
    width = _usual_width(sample, separator)[0]
    cells, numbers, reader, start = [], [], _reader(_uncommented(lines, separator, width), separator, strict=True), 1
    try:
        for row in reader:
            if any(row := [cell.strip() for cell in row]):
                cells.append(row)
                numbers.append(start)
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {start} has a quotation mark out of place ({error})") from None
    if not cells:
        raise ValueError("it has no rows")
    padded = re.findall(rf'(?:^|[{separator}"])[^\S{separator}\r\n]+([=+@-][^{separator}"\r\n]*)', text, re.M)
    guarded = {cell.strip() for cell in padded if separator != " " and not re.fullmatch(r"[-+][\d.,eE+-]* *", cell)}
    return Rows(cells, numbers, separator, guarded)


def join(rows: list[list[str]], separator: str, guarded: set[str]) -> bytes:
    if guarded:
        rows = [[" " * (cell in guarded) + cell for cell in row] for row in rows]
    # A single column shows no separator, so a space or comma in its cells would be taken for one.
    unclear = len(rows[0]) == 1 and any(set(row[0]) & set(_SEPARATORS) for row in rows)
    quoting: Any = csv.QUOTE_ALL if unclear else csv.QUOTE_MINIMAL
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
    return text.getvalue().encode()


def _uncommented(lines: list[str], separator: str, width: int) -> Iterable[str]:
    """Comments become empty lines. A full row such as "# of calls,id" or "# 1,b" is not one."""
    quoted = False
    for line in lines:
        marked = not quoted and _COMMENT.match(line)
        comment = marked and (separator in " \t" or len(next(_reader([line], separator))) != width)
        quoted ^= not comment and line.count('"') % 2 == 1
        yield "\n" if comment else line


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator != "\t":
        padded = re.compile(rf'("(?:[^"]|"")*+")( +(?=[{separator}\n]|$))?')  # A strict reader refuses such spaces.
        lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _usual_width(sample: list[str], separator: str) -> tuple[int, int]:
    widths = Counter(map(len, _reader(sample, separator)))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _evenness(sample: list[str], separator: str) -> float:
    """How many lines a separator splits. Spaces count only where they split nearly all lines alike."""
    if separator == " ":
        width, count = _usual_width(sample, separator)
        return 0.6 * count * (width > 1)
    return sum(len(row) > 1 for row in _reader(sample, separator))
