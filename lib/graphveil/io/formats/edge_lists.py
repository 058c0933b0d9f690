"""Edges in text or on a sheet. It is read as an edge list only where it plainly is one."""

import ast
import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphveil.io.columns import MISSING
from graphveil.io.formats import delimited, records
from graphveil.io.formats.delimited import Rows
from graphveil.io.formats.ends import NUMBER, are_a_pair, ends_of, holds_numbers, named_ends
from graphveil.io.formats.parsed import RIGHT, Contents, Hints, ParsedFile, check_size, positions_in
from graphveil.io.formats.tables import TOP, Layout, has_row_names, parsed_edges, table_of, without_titles
from graphveil.io.formats.text_matrix import text_matrix
from graphveil.io.formats.two_mode import with_sides_apart

_KONECT = re.compile(r"\s*(?P<line>% *(?P<kind>bip|sym|asym)\b[^\r\n]*)(\s+% *\d+ +(?P<left>\d+) +(?P<right>\d+))?")
_WITH_DICTIONARY = re.compile(r"(.+?)([ \t,;|])(.+?)\2(\{('.*)?\})")
_FIRST_LINE = re.compile(r"^[^#\r\n].*", re.M)
_MOST_COLUMNS = 1000


def text_edges(content: bytes, hints: Hints) -> ParsedFile:
    text = hints.text(content)
    if declaration := _KONECT.match(text):
        return _konect(text, declaration, hints)
    first_line = _FIRST_LINE.search(text)
    if first_line and _WITH_DICTIONARY.fullmatch(first_line[0][:10_000].strip()):
        return _networkx(text)
    return edge_list(delimited.split(text, hints.layout and hints.layout.separator), hints)


def edge_list(rows: Rows, hints: Hints) -> ParsedFile:
    notes = []
    if (original := hints.layout) is not None:
        header = original.header
    elif not hints.ends and (matrix := text_matrix(without_titles(rows))):
        return matrix
    elif hints.header is not False and (start := _named_row(rows, hints)) is not None:
        notes = [f"the row {', '.join(row)[:60]!r} is read as a title" for row in rows[:start] if len(row) > 1][:1]
        rows = rows[start:]
        header = True
    else:
        rows = without_titles(rows)
        if not hints.ends:
            _refuse_lists(rows)
        header, notes = (hints.header, []) if hints.header is not None else _has_header(rows, hints)
    table = table_of(rows, header, original)
    ends = ends_of(table.cells, hints.ends if original is None else original.ids)
    return replace(parsed_edges(table, ends), notes=notes, layout=Layout(rows.separator, header, table.cells, ends))


def _named_row(rows: Rows, hints: Hints) -> int | None:
    """The first row that names the two ends. Nodes may have such names too, like n1 and n2, but then they recur."""
    for start, row in enumerate(rows[:TOP]):
        if ends := named_ends(row[:_MOST_COLUMNS], hints.ends):
            places = list(map(row.index, ends))
            may_be_nodes = re.search(r"\d|^.$", ends[0]) and not hints.header and not hints.ends
            alike_above = any(_outline(above[0]) == _outline(ends[0]) for above in rows[:start])
            return None if may_be_nodes and (alike_above or _recurs(rows[start:], places)) else start
    return None


def _outline(cell: str) -> str:
    """What n1 has in common with n27, or u with v."""
    return re.sub(r"^\w$", "a", re.sub(r"\d+", "0", cell))


def _recurs(rows: Rows, places: list[int]) -> bool:
    """Whether an id of the first row is an id in another row."""
    others = rows[~rows.equal_to(rows.first)]
    ids = [rows.first[place] for place in places]
    return any(others.column(place).isin(ids).any() for place in places)


def _has_header(rows: Rows, hints: Hints) -> tuple[bool, list[str]]:
    """Whether a first row without usual names is a header, with a note if that is only likely."""
    first = rows.first
    named = named_ends([f"column {place + 1}" for place in range(len(first))], hints.ends) if hints.ends else None
    places = [int(name.split()[1]) - 1 for name in named] if named else [0, 1]
    if len(rows) == 1 or len(first) < 2:
        return False, []
    if not first[0] or has_row_names(rows):
        return True, []
    ids = [first[place] for place in places]
    below = rows[1 : 10 * TOP]
    words = [
        place for place, cell in enumerate(first[:TOP]) if not re.search(r"\d", cell) and cell.lower() not in MISSING
    ]
    above_numbers = {place for place in words if holds_numbers(below.column(place))}
    if above_numbers.difference(places) or (above_numbers and len(words) == len(first)):
        return True, []

    ids_below = pd.concat([below.column(place) for place in places])
    doubt = f"the first row, {', '.join(ids)!r}, could be a header or an edge; pass --header or --no-header"
    if first == list(map(str, range(len(first)))):
        return _is_pandas_header(rows, places, doubt)
    may_be_counts = first[0].isdecimal() and (len(first) == 2 or first[0] == first[1])
    if may_be_counts and len(rows) > 3 and first[-1] == str(len(rows) - 1):
        n_nodes = pd.concat([rows[1:].column(place) for place in places]).nunique()
        if int(first[0]) == n_nodes or (int(first[0]) > n_nodes and len(rows) > TOP):
            raise ValueError(f"{doubt} (it seems to count the nodes and the edges)")

    digit_patterns = set(ids_below.str.replace(r"\d+", "0", regex=True))
    is_like_ids = any(re.sub(r"\d+", "0", cell) in digit_patterns or re.fullmatch(NUMBER, cell) for cell in ids)
    if is_like_ids or _recurs(rows, places):
        return False, []
    if are_a_pair(*ids) or (ids_below.str.contains(r"\d").all() and not re.search(r"\d", "".join(ids))):
        return True, []
    if len(rows) > TOP // 2 and not _has_lone_pair(rows[1:], places):
        return True, [f"the first row, {', '.join(ids)!r}, is read as a header; if it is an edge, pass --no-header"]
    raise ValueError(doubt)


def _is_pandas_header(rows: Rows, places: list[int], doubt: str) -> tuple[bool, list[str]]:
    """pandas calls unnamed columns 0, 1 and so on. That is a header if it would be unlike all the other rows.

    Otherwise the file is the very same as a list that begins with the edge 0,1. The likelier reading is then taken,
    with a note wherever the other would give another graph.
    """
    row = ",".join(rows.first)
    below = rows[1 : 10 * TOP]
    is_whole = [below.column(place).str.fullmatch(r"-?\d+").any() for place in range(len(rows.first))]
    ends = [rows.first[place] for place in places]
    if not all(is_whole[place] for place in places) or [below.column(place)[0] for place in places] == ends:
        return True, []
    has_reverse = _is_listed_in_reverse(rows[: 10 * TOP], rows[1:], places)
    if has_reverse[0]:
        return False, []
    if has_reverse[1:].all() or not all(is_whole):
        return True, [f"the first row, {row}, is read as pandas' header; if it is an edge, pass --no-header"]
    # A list that begins with the edge 0,1 goes on in order. pandas seldom writes spaces, or anything above a header.
    if below.first[0] not in ("0", "1", "2") and rows.separator != " " and rows.lines[0] == 1:
        raise ValueError(doubt)
    return False, [f"the first row, {row}, is read as an edge; if it is pandas' header, pass --header"]


def _is_listed_in_reverse(some: Rows, rows: Rows, places: list[int]) -> NDArray[np.bool_]:
    """For each of some edges, whether ``rows`` have it the other way round."""
    source, target = places
    candidates = rows[positions_in(some.column(target), rows.column(source)) >= 0]
    reverses = candidates.column(target) + "\n" + candidates.column(source)
    return positions_in(reverses, some.column(source) + "\n" + some.column(target)) >= 0


def _has_lone_pair(rows: Rows, places: list[int]) -> bool:
    """Whether some row shares no node with another, as a header would not."""
    repeated = pd.concat([rows.column(place) for place in places]).duplicated(keep=False).to_numpy()
    return not repeated.reshape(2, -1).any(axis=0).all()


def _refuse_lists(rows: Rows) -> None:
    """Refuse rows that list more than the two ends of one edge."""
    widest = int(rows.widths.max())
    if widest > _MOST_COLUMNS:
        raise ValueError(
            f"it has a row of {widest:,} cells, like a matrix that is not square, an adjacency list or PyG's "
            "edge_index; list one edge on each line"
        )
    while len(rows) > 1 and rows.first[0].startswith("#"):  # NetworkX begins with the command that wrote the file.
        rows = rows[1:]
    if widest < 3 or not rows.first[0] or has_row_names(rows):
        return
    starts_recur = not rows[:_MOST_COLUMNS].column(0).is_unique or not rows.column(0).is_unique
    if starts_recur and np.ptp(rows.widths) < 2:
        return
    ids = pd.concat([rows.column(0), rows.column(1)]).unique()
    further = pd.concat([rows[rows.widths > place].column(place) for place in range(2, widest)])
    share_of_ids = np.mean(positions_in(ids, further) >= 0)
    if np.ptp(rows.widths):
        # Blank cells make rows of any table uneven, but those cells are not written like ids.
        like_ids = _kinds(further[:_MOST_COLUMNS]).isin(_kinds(pd.Series(ids[:_MOST_COLUMNS])))
        lists_neighbours = share_of_ids >= 0.5 or like_ids.mean() > 0.5
    else:  # Small whole weights are ids too, but there are few of them.
        lists_neighbours = share_of_ids == 1 and further.nunique() > max(len(ids) / 2, 3)
    if lists_neighbours:
        raise ValueError(
            "it looks like an adjacency list, with a node and all its neighbours on each line; list one edge on each "
            'line, or if the further cells are not nodes, name the two that are, as in --ends "column 1,column 2"'
        )


def _kinds(cells: pd.Series) -> pd.Series:
    """Each run of digits as 0, and each word as a."""
    return cells.str.replace(r"\d+", "0", regex=True).str.replace(r"[^\d\s.,_-]+", "a", regex=True)


def _konect(text: str, declaration: re.Match, hints: Hints) -> ParsedFile:
    """Spaces and tabs separate alike. In a two-mode (``bip``) file, each side counts from 1."""
    table = table_of(delimited.split(re.sub(r"(?m)^%[^\r\n]*", "", text), " "), header=False, original=hints.layout)
    ends = ends_of(table.cells, hints.ends or ("column 1", "column 2"))
    is_two_mode = declaration["kind"] == "bip"
    sizes = [int(declaration[side] or 0) for side in ("left", "right") if is_two_mode]

    def write(tables: Contents) -> bytes:
        counts = f"% {len(tables.edges)} {sizes[0]} {sizes[1]}\n" if any(sizes) else ""
        return f"{declaration['line']}\n{counts}".encode() + table.write(tables.edges)

    layout = Layout(" ", False, table.cells, ends)
    parsed = replace(parsed_edges(table, ends), write=write, undirected=declaration["kind"] != "asym", layout=layout)
    parsed = with_sides_apart(parsed) if is_two_mode else parsed
    if not any(sizes):
        return parsed
    check_size(sum(sizes))
    on_left, on_right = (pd.Series(range(1, size + 1)).astype("str") for size in sizes)
    ids = pd.concat([on_left, RIGHT + on_right, table.cells[ends[0]], RIGHT + table.cells[ends[1]]]).unique()
    return replace(parsed, nodes=pd.DataFrame(index=ids))


def _networkx(text: str) -> ParsedFile:
    """What ``nx.write_edgelist`` writes by default: two ids, and the attributes as a Python dictionary."""
    edges = []
    dictionaries: dict[str, dict] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        try:
            source, separator, target, data, _ = _WITH_DICTIONARY.fullmatch(line).groups()  # type: ignore[union-attr]
            if data not in dictionaries:
                dictionaries[data] = dict(ast.literal_eval(re.sub(r"(?<=': )np\.\w+\(([^()]*)\)", r"\1", data)))
        except (AttributeError, ValueError, TypeError, SyntaxError):
            raise ValueError(f"line {number} is not two ids and a dictionary, as NetworkX writes them") from None
        if separator in target:
            raise ValueError(f"line {number} has an id that holds the separator, so its two nodes are not clear")
        edges.append((source, target, dictionaries[data]))

    def write(_nodes: records.Nodes, edges: records.Edges) -> bytes:
        return "".join(f"{u}{separator}{v}{separator}{data!r}\n" for u, v, data in edges).encode()

    return replace(records.parsed_graph([], edges, write, undirected=False), nodes=None)
