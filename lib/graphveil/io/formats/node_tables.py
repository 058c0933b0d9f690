"""Node attributes in text or on a sheet, and JSON lists of feature ids."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from graphveil.io.columns import MISSING
from graphveil.io.formats import delimited
from graphveil.io.formats.arrays import Block
from graphveil.io.formats.delimited import Rows
from graphveil.io.formats.ends import NUMBER, holds_numbers
from graphveil.io.formats.parsed import Contents, Hints, ParsedFile, positions_in
from graphveil.io.formats.tables import TOP, Layout, has_row_names, id_column, names_ids, parsed_nodes, table_of


def text_nodes(content: bytes, hints: Hints) -> ParsedFile:
    return node_table(delimited.split(hints.text(content), hints.layout and hints.layout.separator), hints)


def node_table(rows: Rows, hints: Hints) -> ParsedFile:
    assert hints.ids is not None
    notes: list[str] = []
    if (original := hints.layout) is not None:
        header = original.header
    else:
        start, header, doubt = _first_row(rows, hints.ids)
        notes = [f"the row {doubt}; if it is a node, add a header in which the ids are called id"] if doubt else []
        rows = rows[start:]
    table = table_of(rows, header, original)
    key = id_column(table.cells, hints.ids) if original is None else original.ids[0]
    return replace(parsed_nodes(table, key), notes=notes, layout=Layout(rows.separator, header, table.cells, (key,)))


def _first_row(rows: Rows, ids: pd.Index) -> tuple[int, bool, str]:
    """Where the table starts, whether with a header, and any doubt. Only a row above the first node can be a header."""
    top = list(rows[:TOP])
    leading = [[*row, "", ""][:3] for row in top]
    names_a_node = (positions_in(ids, np.ravel(leading).tolist()) >= 0).reshape(-1, 3)
    first_node = int(names_a_node.any(axis=1).argmax()) if names_a_node.any() else 1
    for start in reversed(range(first_node)):
        if any(names_ids(cell) and not _recurs(rows[start:], place) for place, cell in enumerate(top[start][:TOP])):
            return start, True, ""

    digit_patterns = {_digit_pattern(row[0]) for row in top[first_node:]} - {None}
    for start, row in enumerate(top):
        is_node = names_a_node[start, 0] or _digit_pattern(row[0]) in digit_patterns
        is_title = len(row) == 1 or (row[0][:1] in ("#", "%") and len(row) != len(top[-1]))
        if is_node or not is_title:
            header, is_sure = _is_header(rows[start:], is_node)
            if start and not header:
                return start, header, f"{', '.join(top[start - 1])[:60]!r} is read as a title"
            return start, header, "" if is_sure else f"{', '.join(row)[:60]!r} is read as a header"
    return 0, first_node > 0, ""


def _digit_pattern(cell: str) -> str | None:
    """What ids such as u7 and u31 have in common."""
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else None


def _recurs(rows: Rows, place: int) -> bool:
    """Whether a cell of the first row is also a value further down. A repeated header does not count."""
    sample = rows[:10_000]
    return bool((sample[~sample.equal_to(rows.first)].column(place) == rows.first[place]).any())


def _is_header(rows: Rows, is_node: bool) -> tuple[bool, bool]:
    """Whether a row without a usual name for ids is a header and not a node without edges, and whether that is sure."""
    first = rows.first
    if not first[0] or has_row_names(rows):
        return True, True
    if first == list(map(str, range(len(first)))):  # As pandas calls unnamed columns.
        return not is_node or bool((rows[1:].column(0) == "0").any()), True
    if is_node:
        return False, True
    below = rows[1 : 10 * TOP]
    below = below[~below.equal_to(first)]
    places = [place for place, cell in enumerate(first[:TOP]) if place and cell.lower() not in MISSING]
    numeric = [place for place in places if holds_numbers(below.column(place))]
    if any(not re.fullmatch(NUMBER, first[place]) for place in numeric):
        return True, True
    if any(_recurs(rows, place) for place in places if place not in numeric):
        return False, True
    whole = [int(first[place]) for place in numeric if first[place].isdecimal()]
    counts_up = len(whole) > 1 and set(np.diff(whole)) == {1}  # As years do.
    if numeric and not counts_up:
        raise ValueError(
            f"its first row, {', '.join(first)[:60]!r}, could be a header or a node without edges; "
            "give the table a header in which the column of ids is called id"
        )
    return True, bool(below.column(0).str.contains(r"\d").all())


def feature_lists(content: bytes, hints: Hints) -> ParsedFile:
    """``{"node": [3, 17]}`` says that the node has the features 3 and 17."""
    lists = json.loads(hints.text(content), object_pairs_hook=_distinct_keys)
    if not isinstance(lists, dict) or not all(isinstance(each, list) for each in lists.values()):
        raise ValueError('it must map each node to a list of feature ids, as in {"a": [0, 7], "b": []}')
    used = {feature for each in lists.values() for feature in each}
    if hints.layout is not None:
        features = hints.layout + sorted(used.difference(hints.layout), key=str)
    elif all(type(feature) is int and 0 <= feature < 10 * len(used) + 1000 for feature in used):
        features = list(range(max(used, default=0) + 1))
    else:
        features = sorted(used, key=str)
    place = {feature: i for i, feature in enumerate(features)}
    rows = [sorted({place[feature] for feature in each}) for each in lists.values()]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter((column for row in rows for column in row), np.int32)
    matrix = sparse.csr_array((np.ones(len(columns), np.uint8), columns, starts), shape=(len(rows), len(features)))
    block = Block("feature", matrix, pd.Index(lists, dtype="str"), features)

    def write(tables: Contents) -> bytes:
        edited = block.rows_of(tables).tolil()
        named = ([features[column] for column in row] for row in edited.rows)
        return json.dumps(dict(zip(tables.nodes.index, named, strict=True))).encode()

    return ParsedFile(write, block.table, matrices=block.matrices, layout=features)


def _distinct_keys(pairs: list[tuple]) -> dict:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"it lists the node {repeated[0]!r} more than once")
    return dict(pairs)
