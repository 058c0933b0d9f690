"""Edge lists and node tables, as delimited text or Parquet; and JSON lists of feature ids."""

import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphveil.io.columns import MISSING, Column
from graphveil.io.formats import delimited
from graphveil.io.formats.part import Hints, Part, check_size

ID_NAMES = re.compile(r"(node|vertex|user|member|tx|person)?s?(id|name|label)?s?")
_ENDS = [
    re.compile(rf"(node|vertex)?({names})(node|vertex|user)?(id|name)?|(id|node|nodeid|vertex|user|txid|v|n){place}")
    for names, place in (
        ("source|src|from|sender|u", "[1a]"),
        ("target|tgt|dst|dest|destination|to|receiver|recipient|v", "[2b]"),
    )
]
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_TOP = 20  # The header lies within this many rows.
Writer = Callable[[pd.DataFrame], bytes]


def plain(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def text_edges(content: bytes, hints: Hints) -> Part:
    rows = delimited.split(hints.text(content))
    named = None if hints.header is False else _named_row(rows.cells, hints)
    start = _after_titles(rows.cells) if named is None else named
    if above := [row for row in rows.cells[:start] if len(row) == len(rows.cells[start]) and all(row)]:
        warnings.warn(
            f"line {rows.lines[start]} was read as the header, and {', '.join(above[0])[:60]!r} as a title above it; "
            "if both are edges, pass --no-header",
            stacklevel=2,
        )
    header = hints.header if hints.header is not None else named is not None or _is_edge_header(rows, start)
    body = rows.cells[start + header :]
    named_all = header and 1 < len(rows.cells[start]) >= max(map(len, body), default=0)
    if named is None and not hints.ends and not named_all and _lists_neighbours(body):
        raise ValueError(
            "it looks like an adjacency list, with a node and all its neighbours on each line; list one edge on each "
            'line, or if the further cells are not nodes, name the two that are, as in --ends "column 1,column 2"'
        )
    return replace(_edges(*_table(rows, start, header), hints, "line"), header=header)


def text_nodes(content: bytes, hints: Hints) -> Part:
    assert hints.ids is not None
    rows, ids = delimited.split(hints.text(content)), hints.ids
    start = _after_titles(rows.cells)
    top = rows.cells[start : start + _TOP]
    # The header is the row above the first node, unless that row is an isolated node. Titles may have several cells.
    first = next((i for i, row in enumerate(top) if any(cell in ids for cell in row[:3])), 1)
    named = [i for i, row in enumerate(top[:first]) if _names_ids(row, rows.cells)]
    start += named[-1] if named else 0
    header = bool(named) or _is_node_header(rows.cells[start:], ids)
    while not header and start and rows.cells[start - 1][0][:1] not in "#%":  # A node without attributes, or a title.
        if not _is_id(above := rows.cells[start - 1], rows.cells[start:], ids):
            _doubt(above, "a title")
            break
        start -= 1
    return _nodes(*_table(rows, start, header), hints, "line")


def parquet_edges(content: bytes, hints: Hints) -> Part:
    return replace(_edges(*_parquet(content), hints, "row"), header=True)


def parquet_nodes(content: bytes, hints: Hints) -> Part:
    return _nodes(*_parquet(content), hints, "row")


def feature_lists(content: bytes, hints: Hints) -> Part:
    """``{"node": [3, 17]}`` says that the node has the features 3 and 17."""
    lists = json.loads(hints.text(content), object_pairs_hook=_distinct_keys)
    if not isinstance(lists, dict) or not all(isinstance(each, list) for each in lists.values()):
        raise ValueError('it must map each node to a list of feature ids, as in {"a": [0, 7], "b": []}')
    used = {feature for each in lists.values() for feature in each}
    numbered = all(type(feature) is int and 0 <= feature < 10 * len(used) + 1000 for feature in used)
    features = range(max(used, default=0) + 1) if numbered else sorted(used, key=str)
    check_size(len(lists), len(features))
    place, matrix = {feature: i for i, feature in enumerate(features)}, np.zeros((len(lists), len(features)), np.uint8)
    for row, each in zip(matrix, lists.values(), strict=True):
        row[[place[feature] for feature in each]] = 1
    names = {f"feature[{feature}]": feature for feature in features}

    def write(nodes: pd.DataFrame, _edges: pd.DataFrame) -> bytes:
        kept = np.array([names[name] for name in nodes], object)
        rows = zip(nodes.index, nodes.to_numpy(bool), strict=True)
        return json.dumps({node: kept[row].tolist() for node, row in rows}).encode()

    return Part(write, pd.DataFrame(matrix, pd.Index(lists, dtype="str"), list(names)))


def _distinct_keys(pairs: list[tuple]) -> dict:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"it lists the node {repeated[0]!r} more than once")
    return dict(pairs)


def _named_row(rows: list[list[str]], hints: Hints) -> int | None:
    """The first row that names the two ends. Nodes may have such names too, like n1 and n2, but then they recur."""
    for i, row in enumerate(rows[:_TOP]):
        if ends := _named_ends(row, hints):
            places = {0, *map(row.index, ends)}
            others = (other for other in rows if other != row)
            found = {other[place] for other in others for place in places if place < len(other)}.intersection(ends)
            return i if hints.header or hints.ends or not found or not re.search(r"\d|^.$", ends[0]) else None
    return None


def _after_titles(rows: list[list[str]]) -> int:
    """A title fills one cell, where most rows fill more."""
    several = [sum(map(bool, row)) > 1 for row in rows[:_TOP]]
    start = (
        several.index(True) if any(several) and (len(rows[0]) == 1 or not ID_NAMES.fullmatch(plain(rows[0][0]))) else 0
    )
    usual = Counter(map(len, rows[start : start + 10 * _TOP])).most_common(1)[0][0]
    while start + 1 < len(rows) and rows[start][0][:1] in ("#", "%") and len(rows[start]) != usual:
        start += 1
    return start


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _kind(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", _shape(cell))


def _counts_columns(row: list[str]) -> bool:
    """Whether it is 0, 1, 2 and so on, as pandas calls columns that have no name."""
    return all(cell == str(i) for i, cell in enumerate(filter(None, row)))


def _is_edge_header(rows: delimited.Rows, start: int) -> bool:
    """Whether a first row with no usual column names is a header all the same."""
    head, *body = rows.cells[start:]
    if body and _counts_columns(head):
        return not head[0] or _is_pandas_header(head, body, rows)
    if not body or any(_NUMBER.fullmatch(cell) for cell in head[:2]):
        return False
    columns = zip(*body[: 10 * _TOP], strict=False)
    if any(
        all(map(_NUMBER.fullmatch, column)) and not _NUMBER.fullmatch(top)
        for top, column in zip(head, columns, strict=False)
    ):
        return True
    shapes = {_shape(cell) for cell in {cell for row in body for cell in row[:2]}}
    if shapes & set(map(_shape, head[:2])) or any(map(_NUMBER.fullmatch, head)):
        return False
    return _guessed(head, len(body) >= _TOP)


def _is_pandas_header(head: list[str], body: list[list[str]], rows: delimited.Rows) -> bool:
    """Many lists begin with the edge 0,1, so that row is a header only where it does not fit the others."""
    if rows.separator == " " and any(row[0].isdigit() for row in body if row != head):
        return False
    pairs = Counter(tuple(row[:2]) for row in body)
    ids = {cell for pair in pairs if pair != ("0", "1") for cell in pair}
    if ids and not any(map(_NUMBER.fullmatch, ids)):
        return True
    long, listed = len(body) >= _TOP, ("0", "1") in pairs
    only_repeat = listed and len(pairs) == len(body)
    only_one_way = not listed and all(pair[::-1] in pairs for pair in pairs)
    only_whole = any(
        top and not any(map(str.isdigit, column)) for top, *column in zip(head, *body[: 10 * _TOP], strict=False)
    )
    if long and (only_repeat or only_one_way or only_whole):
        return True
    if long and ids.isdisjoint("012"):
        return _guessed(head, True)
    counts_on = set(body[0][:2]) <= set("0123") and ("0" in ids or not long)
    # pandas writes nothing above its header.
    return False if counts_on or ("1", "0") in pairs or rows.lines[0] > 1 else _guessed(head, False)


def _lists_neighbours(rows: list[list[str]]) -> bool:
    """Whether each node begins one row at most, and the cells after the second are ids too."""
    if len({row[0] for row in rows}) < len(rows):
        return False
    rows = list(dropwhile(lambda row: row[0].startswith("#"), rows)) or rows  # NetworkX begins with "#command".
    # Where most nodes have no neighbour left to list, the spaces were not taken for separators.
    rows = [row[0].split() if len(row) == 1 else list(filter(None, row)) for row in rows]
    further, ids = [cell for row in rows for cell in row[2:]], {cell for row in rows for cell in row[:2]}
    if len(set(map(len, rows))) == 1:
        return ids.issuperset(further) and len(set(further)) > max(len(ids) / 2, 3)
    kinds = set(map(_kind, ids))
    return 2 * sum(_kind(cell) in kinds for cell in further) > len(further)


def _guessed(head: list[str], header: bool) -> bool:
    warnings.warn(
        f"the first row, {', '.join(head[:2])}, was read as {'a header' if header else 'an edge'}; "
        f"if it is not one, pass {'--no-header' if header else '--header'}",
        stacklevel=2,
    )
    return header


def _names_ids(head: list[str], rows: list[list[str]]) -> bool:
    """Whether it has a usual name for ids. A value may be "member" or "user" too, but then it recurs."""
    return any(
        plain(cell)
        and ID_NAMES.fullmatch(plain(cell))
        and not any(row[i : i + 1] == [cell] for row in rows if row != head)
        for i, cell in enumerate(head)
    )


def _is_id(head: list[str], body: list[list[str]], ids: pd.Index) -> bool:
    """Whether a row begins with a node of the edges, or with an id that is numbered like those below."""
    shape = _shape(head[0])
    return head[0] in ids or ("0" in shape and shape in {_shape(row[0]) for row in body[:_TOP]})


def _is_node_header(rows: list[list[str]], ids: pd.Index) -> bool:
    """Whether a first row with no usual name for ids is a header, and not a node that may have no edges."""
    head, *body = rows
    if not head[0] or (_counts_columns(head) and any(row[0] == "0" for row in body)):
        return True
    if (is_id := _is_id(head, body, ids)) or _counts_columns(head):
        return not is_id
    columns = list(zip_longest(*(row for row in body[: 10 * _TOP] if row != head), fillvalue=""))
    cells = [(top, Column(pd.Series(each))) for top, each in zip(head[1:], columns[1:], strict=False)]
    cells = [(top, column) for top, column in cells if top.lower() not in MISSING]
    above_numbers = any(column.numbers is not None and not _NUMBER.match(top) for top, column in cells)
    recurs = any(column.numbers is None and top in column.values for top, column in cells)
    if above_numbers != recurs:
        return above_numbers
    numbers = [int(top) for top, _ in cells if top.isdecimal()]
    counting = len(numbers) > 1 and numbers[-1] > 1 and set(np.diff(numbers)) == {1}  # Such as years.
    fits = any(column.numbers is not None and _shape(top) in map(_shape, column.values) for top, column in cells)
    header = above_numbers or counting or not fits
    _doubt(head, "a header" if header else "a node")
    return header


def _doubt(row: list[str], reading: str) -> None:
    warnings.warn(
        f"the node table's row {', '.join(row)[:60]!r} was read as {reading}; "
        "if it is not one, give the table a header in which the column of ids is called id",
        stacklevel=2,
    )


def _table(rows: delimited.Rows, start: int, header: bool) -> tuple[pd.DataFrame, Writer]:
    """A table indexed by line number. Columns without a name are called "column 1" and so on."""
    head = rows.cells[start] if header else []
    body = dict(zip(rows.lines[start + header :], rows.cells[start + header :], strict=True))
    # Joined files repeat their header, but among numbered nodes a second 0,1 is a row like any other.
    if head[:1] != ["0"] or not any(row[0].isdigit() for row in body.values() if row != head):
        body = {line: row for line, row in body.items() if row != head}
    if not body:
        raise ValueError("it has a header and no rows")
    width = len(head) or Counter(map(len, body.values())).most_common(1)[0][0]
    for line, row in body.items():
        if len(row) != width:
            if any(row[width:]):
                raise ValueError(f"line {line} has {len(row)} cells, but the table has {width} columns")
            body[line] = (row + [""] * width)[:width]
    titles = head or [""] * width
    names = [title or f"column {i + 1}" for i, title in enumerate(titles)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"it has more than one column called {repeated[0]!r}")
    table = pd.DataFrame(np.array(list(body.values()), object), list(body), names, dtype="str")
    table = table.drop(
        columns=[n for n, title in zip(names, titles, strict=True) if not title and (table[n] == "").all()]
    )
    title_of, separator, guarded = dict(zip(names, titles, strict=True)), rows.separator, rows.guarded

    def write(table: pd.DataFrame) -> bytes:
        top = [[title_of[name] for name in table]] if header else []
        return delimited.join(top + table.to_numpy(object).tolist(), separator, guarded)

    return table, write


def _parquet(content: bytes) -> tuple[pd.DataFrame, Writer]:
    file = pq.ParquetFile(pa.BufferReader(content))
    check_size(1, file.metadata.num_rows * file.metadata.num_columns)
    table, columns = file.read(), {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(column.type):
            raise ValueError(f"the column {name!r} holds lists or records; give each value a column of its own")
        columns[name] = column.cast(pa.string()).fill_null("").to_pandas()
    # A dictionary would keep its original order, and the values of rows that are gone.
    types = {f.name: f.type.value_type if pa.types.is_dictionary(f.type) else f.type for f in table.schema}
    types |= {name: pa.string() for name, kind in types.items() if pa.types.is_null(kind)}

    def write(table: pd.DataFrame) -> bytes:
        arrays = {
            name: pa.array(cells.mask(cells == ""), pa.string()).cast(types[name]) for name, cells in table.items()
        }
        pq.write_table(pa.table(arrays), sink := io.BytesIO())
        return sink.getvalue()

    return pd.DataFrame(columns).set_axis(range(1, len(table) + 1)), write


def _named_ends(names: Sequence[str], hints: Hints) -> tuple[str, str] | None:
    patterns = [re.compile(plain(name)) for name in hints.ends] or _ENDS
    source, target = (next((name for name in names if each.fullmatch(plain(name))), None) for each in patterns)
    return (source, target) if source and target else None


def _edges(table: pd.DataFrame, write: Writer, hints: Hints, unit: str) -> Part:
    names, ends = list(table), _named_ends(list(table), hints)
    if ends is None and hints.ends:
        raise ValueError(f"it has no columns {' and '.join(hints.ends)}, only {', '.join(names)}")
    if len(names) < 2:
        raise ValueError("an edge list needs two columns, separated by commas, semicolons, tabs or spaces")
    if ends is None and len(names) > 4 and abs(len(names) - len(table)) <= 1:
        raise ValueError("it looks like an adjacency matrix; list one edge on each line, or save it as .mtx or .npz")
    if ends is None:
        numbered = len(names) > 2 and names[0] == "column 1" and names[1] != "column 2"  # As pandas and R save rows.
        ends = (names[numbered], names[numbered + 1])
        # Without a header, a first column of times or a second one of relations shows by sharing no id with the other.
        if len(names) > 2 + numbered and (names[1] != "column 2" or not table[ends[0]].isin(table[ends[1]]).any()):
            warnings.warn(f"edges are read from the columns {ends[0]} and {ends[1]}; --ends names others", stacklevel=2)
    if (blank := (table[list(ends)] == "").any(axis=1)).any():
        raise ValueError(
            f"{unit} {blank.idxmax()} does not name two nodes: {' '.join(table.loc[blank.idxmax()])[:60]!r}"
        )
    kinds = [table[name].str.lower() for name in names if plain(name) == "type"]
    undirected = any((kind == "undirected").all() for kind in kinds)
    return Part(lambda _, edges: write(edges), edges=table.reset_index(drop=True), ends=ends, undirected=undirected)


def _nodes(table: pd.DataFrame, write: Writer, hints: Hints, unit: str) -> Part:
    assert hints.ids is not None
    ids, names = hints.ids, list(table)
    candidates = [name for name in names if plain(name) == "id"]
    candidates += [name for name in names if ID_NAMES.fullmatch(plain(name))] + names[:10]
    key = max(candidates, key=lambda name: ids.isin(table[name]).sum())
    if (blank := table[key] == "").any():
        raise ValueError(f"{unit} {blank.idxmax()} has no node id in the column {key!r}")
    if (repeated := table[key].duplicated()).any():
        raise ValueError(f"{unit} {repeated.idxmax()} lists the node {table[key][repeated.idxmax()]!r} a second time")

    def write_nodes(nodes: pd.DataFrame, _edges: pd.DataFrame) -> bytes:
        return write(nodes.reset_index(names=key)[[name for name in names if name == key or name in nodes]])

    return Part(write_nodes, table.set_index(key))
